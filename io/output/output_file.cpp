#include "io/output/output_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <system_error>
#include <tuple>
#include <utility>

#include "data/support/words.hpp"
#include "io/formats/formats.hpp"
#include "io/output/claim.hpp"

namespace osem {
namespace {

namespace fs = std::filesystem;

/// Unlike a plain rename, this fails if another program has taken the name since it was checked.
void rename_to_new(const FilePath& temporary, const FilePath& target) {
  if (renameat2(AT_FDCWD, temporary.c_str(), AT_FDCWD, target.c_str(), RENAME_NOREPLACE) == 0) {
    return;
  }
  // A network's file system may lack that call, and some others have no hard links either.
  if (link(temporary.c_str(), target.c_str()) == 0) {
    unlink(temporary.c_str());
    return;
  }
  if (exists(target)) {
    throw std::system_error(std::make_error_code(std::errc::file_exists));
  }
  fs::rename(temporary, target);
}

void check_target(const FilePath& path, const RunInputs& inputs, bool replace) {
  inputs.check_spared_by(path);
  if (exists(path) && !is_regular_file(path)) {
    throw InputError("is ", is_directory(path) ? "a folder" : "a pipe or a device", ": name a file to write");
  }
  if (!replace && exists(symlink_status(path))) {
    throw InputError("already exists: choose another name, or replace it with {force}");
  }
}

/// Where locks do not hold, another run can take this one's files away.
[[noreturn]] void fail_taken() { throw std::system_error(std::make_error_code(std::errc::no_such_file_or_directory)); }

/// A new temporary file, which is removed unless it has been renamed. It is never more public than the target.
struct Temporary {
  Temporary(const Claim& claim, const FilePath& target, Claim::Use use = Claim::Use::output)
      : path(claim.new_temporary(use)) {
    if (exists(target)) {
      copy_access(target, path);
      std::error_code no_modes;
      permissions(path, fs::perms::owner_read | fs::perms::owner_write, fs::perm_options::add, no_modes);
    }
  }
  Temporary(const Temporary&) = delete;
  Temporary& operator=(const Temporary&) = delete;
  ~Temporary() { unlink(path.c_str()); }

  FilePath path;
};

}  // namespace

OutputFile::OutputFile(FilePath path, RunInputs inputs, bool replace)
    : path_(std::move(path)), inputs_(std::move(inputs)), replace_(replace) {
  about_file(path_, [&] {
    try {
      target_ = weakly_canonical(absolute(path_));
      check_replaceable();
      if (!is_directory(target_.parent_path())) {
        throw InputError("the folder ", path_.parent_path().string(), " does not exist: create it first");
      }
      claim_ = std::make_shared<const Claim>(target_);
      check_replaceable();  // Its last holder may just have written it.
    } catch (const std::system_error& error) {
      throw InputError("cannot be written: ", error.code().message(), "; choose another place");
    }
  });
}

OutputFile::OutputFile(FilePath path, Content content, const OutputRules& rules)
    : OutputFile(std::move(path), rules.inputs, rules.replace) {
  identifiers_ = rules.identifiers;
  if (const char* ending = output_format(path_, content).data_ending) {
    std::ignore = with_ending(ending);
  }
}

void OutputFile::check_replaceable() const {
  check_target(path_, inputs_, replace_);
  // A missing folder followed by ".." hides a file from the first check.
  check_target(target_, inputs_, replace_);
}

std::vector<FilePath> OutputFile::paths() const {
  return data_ ? std::vector{path_, data_->path_} : std::vector{path_};
}

OutputFile OutputFile::replacing(bool replace) const {
  OutputFile copy = *this;
  copy.replace_ = replace;
  explain_failure([&] { copy.check_replaceable(); });
  if (data_) {
    std::ignore = data_->replacing(replace);
  }
  return copy;
}

OutputFile OutputFile::with_ending(const FilePath& ending) const {
  if (!data_ || data_->path_.extension() != ending) {
    data_ = std::make_shared<const OutputFile>(FilePath(is_symlink(path_) ? target_ : path_).replace_extension(ending),
                                               inputs_, true);
    explain_failure([&] {
      settle_pair(*data_);
      check_replaceable();
    });
  }
  return data_->replacing(replace_);
}

void OutputFile::explain_failure(const std::function<void()>& work) const {
  try {
    about_file(path_, work);
  } catch (const std::system_error& error) {
    throw std::runtime_error(text(path_.string(), ": could not be written: ",
                                  error.code() == std::errc::no_such_file_or_directory
                                      ? "another run is writing it too, or its folder is gone"
                                      : error.code().message()));
  }
}

void OutputFile::make_ready(const FilePath& temporary) const {
  flush(temporary);
  copy_access(target_, temporary);
}

void OutputFile::publish(const FilePath& temporary) const {
  if (replace_) {
    fs::rename(temporary, target_);
  } else {
    rename_to_new(temporary, target_);
  }
  discard_unfinished();
}

void OutputFile::write(const std::function<void(const FilePath& temporary)>& fill) const {
  explain_failure([&] {
    const Temporary temporary(*claim_, target_);
    fill(temporary.path);
    make_ready(temporary.path);
    inputs_.check_unchanged();
    const auto delay = delay_abandoning();
    publish(temporary.path);
  });
}

void OutputFile::write(std::string_view bytes) const {
  write([&](const FilePath& temporary) { write_bytes(temporary, {std::as_bytes(std::span(bytes))}); });
}

FilePath OutputFile::unfinished(Unfinished which) const {
  return claim_->hidden(which == Unfinished::content ? "part" : "journal");
}

void OutputFile::draft(const std::function<void(const FilePath& temporary)>& use) const {
  use(Temporary(*claim_, target_, Claim::Use::draft).path);
}

void OutputFile::write_finished(const Descriptor& content, const std::function<void()>& finish) const {
  const FilePath shared_name = unfinished(Unfinished::content);
  explain_failure([&] {
    flush(shared_name);  // The slow part comes while a later run could still take the work up.
    if (!content.is_at(shared_name)) {
      fail_taken();
    }
  });
  write([&](const FilePath& temporary) {
    fs::rename(shared_name, temporary);
    if (!content.is_at(temporary)) {
      fail_taken();
    }
    finish();
  });
}

void OutputFile::discard_unfinished() const {
  unlink(unfinished(Unfinished::journal).c_str());
  unlink(unfinished(Unfinished::content).c_str());
}

void OutputFile::write_with(const OutputFile& data,
                            const std::function<void(const FilePath& header, const FilePath& data)>& fill) const {
  explain_failure([&] {
    const Temporary new_header(*claim_, target_);
    const Temporary new_data(*data.claim_, data.target_);
    fill(new_header.path, new_data.path);
    make_ready(new_header.path);
    data.make_ready(new_data.path);
    inputs_.check_unchanged();
    const Descriptor own_data(new_data.path, O_PATH);

    // The old header goes first and the new one comes last, so no header ever names data that is not its own.
    const auto delay = delay_abandoning();
    try {
      for (const OutputFile* file : {this, &data}) {
        if (replace_ && exists(file->target_)) {
          fs::rename(file->target_, file->claim_->hidden("old"));
        }
      }
      data.publish(new_data.path);
      publish(new_header.path);
    } catch (const std::system_error&) {
      if (own_data.is_at(data.target_)) {
        unlink(data.target_.c_str());
      }
      settle_pair(data);
      throw;
    }
    settle_pair(data);
    if (!own_data.is_at(data.target_)) {
      fail_taken();
    }
  });
}

/// Of a pair that was set aside: removes it if a new header has come, and otherwise puts it back.
void OutputFile::settle_pair(const OutputFile& data) const {
  const bool replaced = exists(target_);
  for (const OutputFile* file : {&data, this}) {
    if (const FilePath old = file->claim_->hidden("old"); replaced) {
      fs::remove(old);
    } else if (exists(old)) {
      fs::rename(old, file->target_);
    }
  }
}

bool starts_with_line(const FilePath& file, const std::string& line) {
  std::error_code error;
  std::string start(line.size(), '\0');
  return is_regular_file(file, error) && std::ifstream(file).read(start.data(), std::ssize(start)) && start == line;
}

OutputFile claim_table(const FilePath& path, const std::string& heading, const RunInputs& inputs, bool replace) {
  const OutputFile file(path, inputs, true);
  if (exists(path) && lower_case(canonical(path).extension().string()) != ".csv" && !starts_with_line(path, heading)) {
    throw InputError(path.string(), ": already exists and is no .csv file, so a table does not replace it, even with ",
                     "{force}: choose another name");
  }
  return file.replacing(replace);
}

std::optional<FilePath> with_suffix(const std::optional<FilePath>& path, const std::string& suffix,
                                    const std::optional<std::string>& ending) {
  if (!path) {
    return std::nullopt;
  }
  const bool compressed = lower_case(path->extension().string()) == ".gz";
  const FilePath name = compressed ? path->stem() : path->filename();
  const std::string own_ending = name.extension().string() + (compressed ? path->extension().string() : "");
  return path->parent_path() / text(name.stem().string(), suffix, ending.value_or(own_ending));
}

std::string numbered_suffix(const char* word, Index number, Index highest) {
  return fmt::format("_{}{:0{}}", word, number, text(highest).size());
}

}  // namespace osem
