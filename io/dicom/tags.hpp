// The DICOM attributes that osem names in its code.
#pragma once

#include <cstdint>
#include <string>
#include "data/support/error.hpp"

namespace osem::dicom {

struct Tag {
  std::uint16_t group;
  std::uint16_t element;

  /// As users can look it up: "Rows (0028,0010)".
  explicit operator TextPart() const;
};

/// An attribute in whichever block of its group the creator has taken.
struct PrivateTag {
  const char* creator;
  std::uint16_t group;
  std::uint16_t offset;
};

/// The standard's, such as "PatientID".
std::string keyword(Tag tag);

namespace tags {

inline constexpr Tag specific_character_set{0x0008, 0x0005};
inline constexpr Tag image_type{0x0008, 0x0008};
inline constexpr Tag instance_creator_uid{0x0008, 0x0014};
inline constexpr Tag sop_class_uid{0x0008, 0x0016};
inline constexpr Tag sop_instance_uid{0x0008, 0x0018};
inline constexpr Tag study_date{0x0008, 0x0020};
inline constexpr Tag series_date{0x0008, 0x0021};
inline constexpr Tag acquisition_date{0x0008, 0x0022};
inline constexpr Tag content_date{0x0008, 0x0023};
inline constexpr Tag acquisition_date_time{0x0008, 0x002A};
inline constexpr Tag study_time{0x0008, 0x0030};
inline constexpr Tag series_time{0x0008, 0x0031};
inline constexpr Tag acquisition_time{0x0008, 0x0032};
inline constexpr Tag content_time{0x0008, 0x0033};
inline constexpr Tag accession_number{0x0008, 0x0050};
inline constexpr Tag modality{0x0008, 0x0060};
inline constexpr Tag manufacturer{0x0008, 0x0070};
inline constexpr Tag referring_physician_name{0x0008, 0x0090};
inline constexpr Tag code_value{0x0008, 0x0100};
inline constexpr Tag coding_scheme_designator{0x0008, 0x0102};
inline constexpr Tag code_meaning{0x0008, 0x0104};
inline constexpr Tag timezone_offset_from_utc{0x0008, 0x0201};
inline constexpr Tag study_description{0x0008, 0x1030};
inline constexpr Tag series_description{0x0008, 0x103E};
inline constexpr Tag manufacturer_model_name{0x0008, 0x1090};
inline constexpr Tag referenced_sop_class_uid{0x0008, 0x1150};
inline constexpr Tag referenced_sop_instance_uid{0x0008, 0x1155};
inline constexpr Tag derivation_description{0x0008, 0x2111};
inline constexpr Tag source_image_sequence{0x0008, 0x2112};
inline constexpr Tag patient_name{0x0010, 0x0010};
inline constexpr Tag patient_id{0x0010, 0x0020};
inline constexpr Tag issuer_of_patient_id{0x0010, 0x0021};
inline constexpr Tag patient_birth_date{0x0010, 0x0030};
inline constexpr Tag patient_sex{0x0010, 0x0040};
inline constexpr Tag patient_age{0x0010, 0x1010};
inline constexpr Tag patient_size{0x0010, 0x1020};
inline constexpr Tag patient_weight{0x0010, 0x1030};
inline constexpr Tag patient_identity_removed{0x0012, 0x0062};
inline constexpr Tag deidentification_method{0x0012, 0x0063};
inline constexpr Tag deidentification_method_code_sequence{0x0012, 0x0064};
inline constexpr Tag body_part_examined{0x0018, 0x0015};
inline constexpr Tag radiopharmaceutical{0x0018, 0x0031};
inline constexpr Tag slice_thickness{0x0018, 0x0050};
inline constexpr Tag kvp{0x0018, 0x0060};
inline constexpr Tag counts_accumulated{0x0018, 0x0070};
inline constexpr Tag spacing_between_slices{0x0018, 0x0088};
inline constexpr Tag software_versions{0x0018, 0x1020};
inline constexpr Tag frame_time{0x0018, 0x1063};
inline constexpr Tag radiopharmaceutical_start_time{0x0018, 0x1072};
inline constexpr Tag radionuclide_total_dose{0x0018, 0x1074};
inline constexpr Tag radionuclide_half_life{0x0018, 0x1075};
inline constexpr Tag radiopharmaceutical_start_date_time{0x0018, 0x1078};
inline constexpr Tag gantry_detector_tilt{0x0018, 0x1120};
inline constexpr Tag table_height{0x0018, 0x1130};
inline constexpr Tag table_traverse{0x0018, 0x1131};
inline constexpr Tag rotation_direction{0x0018, 0x1140};
inline constexpr Tag radial_position{0x0018, 0x1142};
inline constexpr Tag scan_arc{0x0018, 0x1143};
inline constexpr Tag angular_step{0x0018, 0x1144};
inline constexpr Tag center_of_rotation_offset{0x0018, 0x1145};
inline constexpr Tag field_of_view_dimensions{0x0018, 0x1149};
inline constexpr Tag collimator_grid_name{0x0018, 0x1180};
inline constexpr Tag collimator_type{0x0018, 0x1181};
inline constexpr Tag focal_distance{0x0018, 0x1182};
inline constexpr Tag actual_frame_duration{0x0018, 0x1242};
inline constexpr Tag patient_position{0x0018, 0x5100};
inline constexpr Tag ct_x_ray_details_sequence{0x0018, 0x9325};
inline constexpr Tag decay_correction_date_time{0x0018, 0x9701};
inline constexpr Tag study_instance_uid{0x0020, 0x000D};
inline constexpr Tag series_instance_uid{0x0020, 0x000E};
inline constexpr Tag study_id{0x0020, 0x0010};
inline constexpr Tag series_number{0x0020, 0x0011};
inline constexpr Tag instance_number{0x0020, 0x0013};
inline constexpr Tag image_position_patient{0x0020, 0x0032};
inline constexpr Tag image_orientation_patient{0x0020, 0x0037};
inline constexpr Tag frame_of_reference_uid{0x0020, 0x0052};
inline constexpr Tag laterality{0x0020, 0x0060};
inline constexpr Tag position_reference_indicator{0x0020, 0x1040};
inline constexpr Tag image_comments{0x0020, 0x4000};
inline constexpr Tag plane_position_sequence{0x0020, 0x9113};
inline constexpr Tag plane_orientation_sequence{0x0020, 0x9116};
inline constexpr Tag samples_per_pixel{0x0028, 0x0002};
inline constexpr Tag photometric_interpretation{0x0028, 0x0004};
inline constexpr Tag number_of_frames{0x0028, 0x0008};
inline constexpr Tag frame_increment_pointer{0x0028, 0x0009};
inline constexpr Tag rows{0x0028, 0x0010};
inline constexpr Tag columns{0x0028, 0x0011};
inline constexpr Tag pixel_spacing{0x0028, 0x0030};
inline constexpr Tag zoom_factor{0x0028, 0x0031};
inline constexpr Tag zoom_center{0x0028, 0x0032};
inline constexpr Tag corrected_image{0x0028, 0x0051};
inline constexpr Tag bits_allocated{0x0028, 0x0100};
inline constexpr Tag bits_stored{0x0028, 0x0101};
inline constexpr Tag high_bit{0x0028, 0x0102};
inline constexpr Tag pixel_representation{0x0028, 0x0103};
inline constexpr Tag pixel_padding_value{0x0028, 0x0120};
inline constexpr Tag pixel_padding_range_limit{0x0028, 0x0121};
inline constexpr Tag longitudinal_temporal_information_modified{0x0028, 0x0303};
inline constexpr Tag window_center{0x0028, 0x1050};
inline constexpr Tag window_width{0x0028, 0x1051};
inline constexpr Tag rescale_intercept{0x0028, 0x1052};
inline constexpr Tag rescale_slope{0x0028, 0x1053};
inline constexpr Tag rescale_type{0x0028, 0x1054};
inline constexpr Tag lossy_image_compression{0x0028, 0x2110};
inline constexpr Tag lossy_image_compression_ratio{0x0028, 0x2112};
inline constexpr Tag lossy_image_compression_method{0x0028, 0x2114};
inline constexpr Tag lut_explanation{0x0028, 0x3003};
inline constexpr Tag pixel_measures_sequence{0x0028, 0x9110};
inline constexpr Tag pixel_value_transformation_sequence{0x0028, 0x9145};
inline constexpr Tag measurement_units_code_sequence{0x0040, 0x08EA};
inline constexpr Tag real_world_value_mapping_sequence{0x0040, 0x9096};
inline constexpr Tag lut_label{0x0040, 0x9210};
inline constexpr Tag real_world_value_last_value_mapped{0x0040, 0x9211};
inline constexpr Tag real_world_value_first_value_mapped{0x0040, 0x9216};
inline constexpr Tag real_world_value_intercept{0x0040, 0x9224};
inline constexpr Tag real_world_value_slope{0x0040, 0x9225};
inline constexpr Tag text_value{0x0040, 0xA160};
inline constexpr Tag energy_window_vector{0x0054, 0x0010};
inline constexpr Tag number_of_energy_windows{0x0054, 0x0011};
inline constexpr Tag energy_window_information_sequence{0x0054, 0x0012};
inline constexpr Tag energy_window_range_sequence{0x0054, 0x0013};
inline constexpr Tag energy_window_lower_limit{0x0054, 0x0014};
inline constexpr Tag energy_window_upper_limit{0x0054, 0x0015};
inline constexpr Tag radiopharmaceutical_information_sequence{0x0054, 0x0016};
inline constexpr Tag energy_window_name{0x0054, 0x0018};
inline constexpr Tag detector_vector{0x0054, 0x0020};
inline constexpr Tag number_of_detectors{0x0054, 0x0021};
inline constexpr Tag detector_information_sequence{0x0054, 0x0022};
inline constexpr Tag rotation_vector{0x0054, 0x0050};
inline constexpr Tag number_of_rotations{0x0054, 0x0051};
inline constexpr Tag rotation_information_sequence{0x0054, 0x0052};
inline constexpr Tag number_of_frames_in_rotation{0x0054, 0x0053};
inline constexpr Tag rr_interval_vector{0x0054, 0x0060};
inline constexpr Tag number_of_rr_intervals{0x0054, 0x0061};
inline constexpr Tag gated_information_sequence{0x0054, 0x0062};
inline constexpr Tag data_information_sequence{0x0054, 0x0063};
inline constexpr Tag time_slot_vector{0x0054, 0x0070};
inline constexpr Tag number_of_time_slots{0x0054, 0x0071};
inline constexpr Tag time_slot_information_sequence{0x0054, 0x0072};
inline constexpr Tag time_slot_time{0x0054, 0x0073};
inline constexpr Tag slice_vector{0x0054, 0x0080};
inline constexpr Tag number_of_slices{0x0054, 0x0081};
inline constexpr Tag angular_view_vector{0x0054, 0x0090};
inline constexpr Tag start_angle{0x0054, 0x0200};
inline constexpr Tag radionuclide_code_sequence{0x0054, 0x0300};
inline constexpr Tag image_id{0x0054, 0x0400};
inline constexpr Tag patient_orientation_code_sequence{0x0054, 0x0410};
inline constexpr Tag patient_orientation_modifier_code_sequence{0x0054, 0x0412};
inline constexpr Tag patient_gantry_relationship_code_sequence{0x0054, 0x0414};
inline constexpr Tag units{0x0054, 0x1001};
inline constexpr Tag decay_correction{0x0054, 0x1102};
inline constexpr Tag shared_functional_groups_sequence{0x5200, 0x9229};
inline constexpr Tag per_frame_functional_groups_sequence{0x5200, 0x9230};
inline constexpr Tag pixel_data{0x7FE0, 0x0010};

inline constexpr PrivateTag mediso_radii{"MEDISO-1", 0x0009, 0x26};
inline constexpr PrivateTag siemens_pixel_scale{"SIEMENS MED NM", 0x0033, 0x38};
inline constexpr PrivateTag siemens_registration{"SIEMENS MED NM", 0x0043, 0x02};
inline constexpr PrivateTag siemens_hole_length{"SIEMENS MED NM", 0x0061, 0x55};
inline constexpr PrivateTag siemens_hole_width{"SIEMENS MED NM", 0x0061, 0x56};
inline constexpr PrivateTag siemens_septum{"SIEMENS MED NM", 0x0061, 0x83};

// GE's are always in the first block, whose creator is often blanked.
inline constexpr Tag ge_creator{0x0055, 0x0010};
inline constexpr Tag ge_detector_sequence{0x0055, 0x1022};
inline constexpr Tag ge_view_offsets{0x0013, 0x101E};

}  // namespace tags
}  // namespace osem::dicom
