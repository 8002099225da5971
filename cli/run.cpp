#include "cli/run.hpp"

#include <atomic>
#include <csignal>
#include <filesystem>
#include <optional>
#include <utility>

#include "cli/failure.hpp"
#include "cli/progress.hpp"
#include "gst/media/common/file_names.hpp"

namespace cudafilters::cli {
namespace {

std::atomic<int> interrupts = 0;
std::atomic<gint64> last_interrupt = 0;

struct Failure {
  std::string sentence;
  bool is_wrong_use = false;
};

Owned<GError> error_in(GstMessage* message) {
  GError* error = nullptr;
  (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR
       ? gst_message_parse_error
       : gst_message_parse_warning)(message, &error, nullptr);
  return Owned<GError>(error);
}

bool comes_from(GstMessage* message, GstElement* element) {
  return gst_object_has_as_ancestor(message->src, GST_OBJECT(element)) != FALSE;
}

/// What a source says when an element after it has failed.
std::optional<GstFlowReturn> flow_in(GstMessage* message) {
  const GstStructure* details = nullptr;
  gst_message_parse_error_details(message, &details);
  gint flow = 0;
  return details != nullptr && gst_structure_get_int(details, "flow-return", &flow) != FALSE
             ? std::optional(static_cast<GstFlowReturn>(flow))
             : std::nullopt;
}

Failure explain(GstMessage* message, const Job& job, const Options& options) {
  if (flow_in(message) == GST_FLOW_NOT_NEGOTIATED) {
    return {
        "The frames of " + job.input.name + " cannot be made to suit the filters and " + job.output,
        !options.filters.empty()};
  }
  std::string sentence = error_in(message)->message;
  if (sentence.ends_with('.')) {
    sentence.pop_back();
  }
  if (sentence.ends_with(media::kExistsAlready)) {
    sentence += "; --overwrite replaces it";
  }
  return {sentence};
}

void pass_on_warning(GstMessage* message) {
  const Owned<GError> warning = error_in(message);
  // The last line names the backend, and a window that is late only drops frames.
  if (!std::string_view(warning->message).ends_with("Running on the CPU") &&
      g_error_matches(warning.get(), GST_CORE_ERROR, GST_CORE_ERROR_CLOCK) == FALSE) {
    ProgressBar::erase();
    complain(std::string("Warning: ") + warning->message);
  }
}

std::string text_of(GstElement* element, const char* property) {
  gchar* text = nullptr;
  g_object_get(element, property, &text, nullptr);
  return text != nullptr ? Owned<gchar>(text).get() : "none";
}

/// Plays until the end, and returns the first failure.
std::optional<Failure> play(const Pipeline& pipeline, const Job& job, const Options& options,
                            const std::function<void(const Pipeline&)>& on_progress) {
  const bool has_started =
      gst_element_set_state(pipeline.get(), GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE;
  const ObjectPtr<GstBus> bus(gst_element_get_bus(pipeline.get()));
  std::optional<Failure> failure;
  bool is_ending = false;
  while (true) {
    if (interrupts > 0 && pipeline.has_window()) {
      return failure;
    }
    if (interrupts > (pipeline.is_recording() ? 1 : 0)) {
      return failure.value_or(Failure{"Stopped"});
    }
    if (interrupts > 0 && !std::exchange(is_ending, true)) {
      gst_element_send_event(pipeline.source(), gst_event_new_eos());
    }
    const Owned<GstMessage> message(gst_bus_timed_pop_filtered(
        bus.get(), 100 * GST_MSECOND,
        static_cast<GstMessageType>(GST_MESSAGE_EOS | GST_MESSAGE_ERROR | GST_MESSAGE_WARNING |
                                    GST_MESSAGE_LATENCY)));
    switch (message ? GST_MESSAGE_TYPE(message.get()) : GST_MESSAGE_UNKNOWN) {
      case GST_MESSAGE_EOS:
        if (!pipeline.has_window() || pipeline.frames() != 1 || failure) {
          return failure;
        }
        break;  // A picture stays until its window is closed.
      case GST_MESSAGE_WARNING:
        pass_on_warning(message.get());
        break;
      case GST_MESSAGE_LATENCY:
        gst_bin_recalculate_latency(GST_BIN(pipeline.get()));
        break;
      case GST_MESSAGE_ERROR:
        if (pipeline.has_window() && comes_from(message.get(), pipeline.sink()) &&
            g_error_matches(error_in(message.get()).get(), GST_RESOURCE_ERROR,
                            GST_RESOURCE_ERROR_NOT_FOUND) != FALSE) {
          return failure;  // It was closed.
        }
        if (failure) {
          return failure;
        }
        failure = explain(message.get(), job, options);
        // EOS follows a source's own failure, and brings the frames that the encoder holds. The
        // error may have stopped the pipeline short of playing.
        if (!has_started || !pipeline.has_read_frames() || flow_in(message.get()) ||
            !comes_from(message.get(), pipeline.source()) ||
            gst_element_set_state(pipeline.get(), GST_STATE_PLAYING) == GST_STATE_CHANGE_FAILURE) {
          return failure;
        }
        break;
      default:
        if (!has_started) {
          return Failure{"The filters do not start"};
        }
        if (on_progress) {
          on_progress(pipeline);
        }
    }
  }
}

}  // namespace

void catch_interrupts() {
  // `timeout` sends each signal twice, and that must not count as impatience.
  const auto count = [](int signal) {
    const gint64 now = g_get_monotonic_time();
    if (interrupts == 0 || now - last_interrupt > G_USEC_PER_SEC / 2) {
      last_interrupt = now;
      if (++interrupts == 2) {
        std::signal(signal, SIG_DFL);  // In case a stock filter never lets go.
      }
    }
  };
  std::signal(SIGINT, count);
  std::signal(SIGTERM, count);
  if (std::signal(SIGHUP, count) == SIG_IGN) {  // As under nohup.
    std::signal(SIGHUP, SIG_IGN);
  }
  // These become errors of the call that met them.
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);
}

bool is_interrupted() {
  return interrupts > 0;
}

Outcome run(const Job& job, const Options& options, const Filters& filters,
            const std::function<void(const Pipeline&)>& on_progress) {
  std::optional<Failure> failure;
  Outcome outcome;
  {
    const Pipeline pipeline(job, options, filters);
    failure = play(pipeline, job, options, on_progress);
    const bool is_on_gpu = media::active_backend_of(pipeline.source()) == ActiveBackend::cuda;
    outcome = {pipeline.frames(), is_on_gpu ? "cuda" : "cpu",
               text_of(pipeline.source(), "active-decoder"),
               pipeline.has_window() ? "none" : text_of(pipeline.sink(), "active-encoder")};
    if (const std::optional<Time> rest = pipeline.length();
        failure && !pipeline.has_read_frames() && rest && *rest <= Time::zero()) {
      failure->sentence = job.input.name + " ends before --start";
    }
  }
  if (!failure) {
    return outcome;
  }
  std::error_code ignored;
  if (const std::filesystem::path partial = media::partial_name(job.output);
      outcome.frames > 0 && std::filesystem::exists(partial, ignored)) {
    failure->sentence += "; what was written is in " + partial.string();
  }
  if (failure->is_wrong_use) {
    throw WrongUse(failure->sentence);
  }
  throw std::runtime_error(failure->sentence);
}

}  // namespace cudafilters::cli
