# shellcheck shell=bash disable=SC2034
# The Debian and Ubuntu packages that the scripts need, and how to get them.

build_packages=(g++ meson ninja-build pkg-config libgstreamer1.0-dev
  libgstreamer-plugins-base1.0-dev libdlpack-dev libhwy-dev libyaml-dev libpango1.0-dev
  libavformat-dev libswresample-dev libswscale-dev libexif-dev libjpeg-dev libpng-dev)
run_packages=(gstreamer1.0-tools gstreamer1.0-plugins-base gstreamer1.0-plugins-good
  gstreamer1.0-plugins-bad gstreamer1.0-plugins-ugly gstreamer1.0-x)
test_packages=(libgtest-dev libgmock-dev libbenchmark-dev python3-gi python3-numpy
  python3-pil gir1.2-gst-plugins-base-1.0 gir1.2-gst-rtsp-server-1.0 gstreamer1.0-libav ffmpeg)
oracle_packages=(python3-opencv python3-pyopencolorio gstreamer1.0-opencv opencv-data)
bench_packages=(libyuv-dev libzimg-dev libopencv-imgproc-dev)
lint_packages=(git shellcheck python3-venv)
arm_packages=(meson ninja-build pkg-config g++-aarch64-linux-gnu qemu-user)
package_packages=(git dpkg-dev xz-utils)

as_root() {
  if ((EUID == 0)); then
    "$@"
  else
    sudo "$@"
  fi
}

is_installed() {
  dpkg-query --show --showformat='${Status}\n' "$1" 2>/dev/null | grep -q 'ok installed'
}

install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "There is no apt here, so make sure that you have the equivalents of: $*"
    return
  fi
  local package missing=()
  for package; do
    is_installed "$package" || missing+=("$package")
  done
  if ((${#missing[@]} > 0)); then
    echo "Installing: ${missing[*]}"
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
      "${missing[@]}" >/dev/null
  fi
}

# Stops, before anything is installed, on a system whose packages are too old.
require_recent_system() {
  local oldest=1.22 offered
  if pkg-config --atleast-version=$oldest gstreamer-1.0 2>/dev/null || ! command -v apt-get >/dev/null; then
    return
  fi
  as_root apt-get update -qq
  offered=$(LC_ALL=C apt-cache policy libgstreamer1.0-dev | awk '/Candidate:/ { print $2 }')
  if [[ $offered == [0-9]* ]] && dpkg --compare-versions "$offered" lt $oldest; then
    echo "This system has GStreamer $offered, and cudafilters needs $oldest or later," \
      'as Debian 12 and Ubuntu 24.04 have. Nothing was installed.' >&2
    exit 1
  fi
}

# What every build needs, and then the packages given.
install_build_packages() {
  require_recent_system
  install_packages "${build_packages[@]}" "$@"
}

# From GStreamer 1.24 on, this has the libraries for CUDAMemory and for analytics metas. It brings all
# of OpenCV with it.
install_optional_libraries() {
  if pkg-config --atleast-version=1.24 gstreamer-1.0 && ! pkg-config --exists gstreamer-analytics-1.0; then
    install_packages libgstreamer-plugins-bad1.0-dev
  fi
}
