#include "gst/media/common/location.hpp"

#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <cerrno>

#include "core/error.hpp"
#include "gst/common/handles.hpp"

namespace cudafilters::media {
namespace {

constexpr unsigned kVideoDeviceMajor = 81;

Location on_this_machine(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || access(path.c_str(), R_OK) != 0) {
    const int cause = errno;
    throw Error(cause == ENOENT ? Error::Kind::no_file : Error::Kind::unreadable,
                "Cannot read " + path + ": " + g_strerror(cause));
  }
  if (S_ISCHR(status.st_mode) && major(status.st_rdev) == kVideoDeviceMajor) {
    return {Location::Kind::camera, path, path};
  }
  if (!S_ISREG(status.st_mode)) {
    throw Error(Error::Kind::unreadable, path + " is neither a file nor a camera");
  }
  if (status.st_size == 0) {
    throw Error(Error::Kind::undecodable, path + " is empty");
  }
  return {Location::Kind::file, path, path};
}

std::string without_secrets(std::string uri) {
  const std::size_t host = uri.find("://") + 3;
  uri.resize(std::min(uri.size(), uri.find('?', uri.find('/', host))));
  if (const std::size_t at = uri.rfind('@', uri.find('/', host)); at != std::string::npos) {
    uri.erase(host, at + 1 - host);
  }
  return uri;
}

}  // namespace

Location Location::find(const std::string& text) {
  const char* peeked = g_uri_peek_scheme(text.c_str());
  const std::string scheme = peeked != nullptr ? peeked : "";
  if (scheme.empty() || text.compare(scheme.size(), 3, "://") != 0) {
    return on_this_machine(text);
  }
  if (scheme == "file") {
    const Owned<gchar> path(g_filename_from_uri(text.c_str(), nullptr, nullptr));
    if (!path) {
      throw Error(Error::Kind::bad_setting, text + " is not the URI of a file");
    }
    return on_this_machine(path.get());
  }
  const std::string uri = scheme + text.substr(scheme.size());
  if (scheme == "http" || scheme == "https") {
    return {Kind::web, uri, without_secrets(uri)};
  }
  if (scheme == "rtsp" || scheme == "rtsps") {
    return {Kind::live_stream, uri, without_secrets(uri)};
  }
  throw Error(Error::Kind::bad_setting,
              "Cannot read " + without_secrets(uri) + ": a URI must be file, http, https or rtsp");
}

}  // namespace cudafilters::media
