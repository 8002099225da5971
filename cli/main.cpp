#include <gst/gst.h>

#include <filesystem>

#include "cli/check.hpp"
#include "cli/failure.hpp"
#include "cli/folder.hpp"
#include "cli/progress.hpp"
#include "cli/run.hpp"
#include "gst/media/common/file_names.hpp"

namespace cudafilters::cli {
namespace {

namespace fs = std::filesystem;

/// Loads the plugin that was installed or built with this program, wherever GStreamer looks.
void load_own_plugin(const char* file, const char* in_build_folder) {
  std::error_code ignored;
  const fs::path here = fs::read_symlink("/proc/self/exe", ignored).parent_path();
  for (const fs::path& folder :
       {fs::path(PLUGIN_DIR).lexically_relative(BIN_DIR), fs::path(in_build_folder)}) {
    if (const fs::path plugin = (here / folder / file).lexically_normal();
        fs::exists(plugin, ignored)) {
      GError* error = nullptr;
      const ObjectPtr<GstPlugin> loaded(gst_plugin_load_file(plugin.c_str(), &error));
      if (const Owned<GError> failure{error}) {
        complain(failure->message);
      }
      return;
    }
  }
}

void convert_one(const Options& options, const Filters& filters) {
  if (options.extension) {
    throw WrongUse("--extension is for a folder, and " + options.input + " is none");
  }
  if (options.output != kWindow && media::output_type(options.output) == nullptr) {
    throw WrongUse(media::why_unknown_extension(options.output));
  }
  const Job job{media::Location::find(options.input), options.output};
  const ProgressBar bar(options.quiet);
  const Outcome outcome = run(job, options, filters, [&](const Pipeline& pipeline) {
    const std::optional<Time> length = pipeline.length();
    bar.show(pipeline.frames(), length > Time::zero()
                                    ? std::optional(1.0 * pipeline.position() / *length)
                                    : std::nullopt);
  });
  ProgressBar::erase();
  if (!options.quiet) {
    const bool is_local = job.input.kind == media::Location::Kind::file;
    say((options.output == kWindow ? "Showed " : "Wrote " + options.output + ": ") +
        bar.summary(outcome.frames) + ", backend " + outcome.backend + ", decoder " +
        outcome.decoder + ", encoder " + outcome.encoder +
        (is_local ? "" : ", with no sound, which only a local file gives"));
  }
}

bool perform(const Options& options) {
  if (options.task == Options::Task::version) {
    say(PACKAGE " " VERSION);
    return true;
  }
  if (options.output != kWindow) {
    // NVDEC's elements would connect to a display, and print what goes wrong with that.
    g_setenv("GST_GL_WINDOW", "none", FALSE);
  }
  gst_init(nullptr, nullptr);
  load_own_plugin("libgstcudafilters.so", "../gst");
  load_own_plugin("libgstcudafiltersmedia.so", "../gst/media");
  if (options.task == Options::Task::check) {
    check_machine();
    return true;
  }
  const Filters filters(options.filters);
  catch_interrupts();
  if (std::error_code ignored; fs::is_directory(options.input, ignored)) {
    return convert_folder(options, filters);
  }
  convert_one(options, filters);
  return true;
}

}  // namespace
}  // namespace cudafilters::cli

int main(int count, char** arguments) {
  namespace cli = cudafilters::cli;
  try {
    return cli::perform(cli::parse_options(count, arguments)) ? 0 : 1;
  } catch (const cli::WrongUse& failure) {
    cli::complain(failure.what());
    return 2;
  } catch (const std::exception& failure) {
    cli::complain(failure.what());
    return 1;
  }
}
