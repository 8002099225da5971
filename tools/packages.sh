# shellcheck shell=bash disable=SC2034
# The Debian and Ubuntu packages that the scripts need, and how to get them.

build_packages=(g++ meson ninja-build pkg-config libgstreamer1.0-dev
  libgstreamer-plugins-base1.0-dev libhwy-dev libyaml-dev)
run_packages=(gstreamer1.0-tools gstreamer1.0-plugins-base gstreamer1.0-plugins-good
  gstreamer1.0-plugins-bad gstreamer1.0-plugins-base-apps gstreamer1.0-libav)
test_packages=(libgtest-dev libgmock-dev libbenchmark-dev python3-gi python3-numpy python3-pil
  python3-opencv python3-pyopencolorio gir1.2-gstreamer-1.0 ffmpeg)
bench_packages=(libyuv-dev libopencv-imgproc-dev)
lint_packages=(git shellcheck python3-venv)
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

# What every build needs, and then the packages given.
install_build_packages() {
  install_packages "${build_packages[@]}" "$@"
  # From GStreamer 1.24 on, this has the library for CUDAMemory.
  if pkg-config --atleast-version=1.24 gstreamer-1.0 && ! pkg-config --exists gstreamer-cuda-1.0; then
    install_packages libgstreamer-plugins-bad1.0-dev
  fi
}
