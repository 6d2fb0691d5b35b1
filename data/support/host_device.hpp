// Marks a function that is compiled for both the host and the device.
#pragma once

#ifdef __CUDACC__
#define OSEM_HOST_DEVICE __host__ __device__
#else
#define OSEM_HOST_DEVICE
#endif
