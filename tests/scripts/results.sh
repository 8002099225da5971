# shellcheck shell=bash
# Checks on what the demo and the manual's lines make of the files from make-inputs.

fail() {
  echo "$*" >&2
  exit 1
}

has_element() {
  if ! gst-inspect-1.0 --exists "$1"; then
    echo "skipped: needs $1"
    return 1
  fi
}

# expect_result FILE SIZE FRAMES ALPHA COLOUR...
# SIZE is as shown. The colours, R,G,B or one gray level, are those of the four blocks in reading order.
expect_result() {
  local file=$1 size=$2 frames=$3 alpha=$4 width height aspect count
  shift 4
  if [[ $file == *.webm || $file == *.mp4 ]]; then
    size=$((${size%x*} / 2 * 2))x$((${size#*x} / 2 * 2)) # Video is even.
  fi
  IFS=, read -r width height aspect count < <(ffprobe -v error -select_streams v -count_packets -of csv=p=0 \
    -show_entries stream=width,height,sample_aspect_ratio,nb_read_packets "$file")
  aspect=${aspect/N\/A/1:1}
  local shown=$((width * ${aspect%:*} / ${aspect#*:}))x$height
  [[ $shown == "$size" && $count == "$frames" ]] ||
    fail "$file has $count frames of $shown, not $frames of $size"

  ffmpeg -nostdin -v error -y -i "$file" -frames:v 1 -pix_fmt rgba -f rawvideo pixels
  local block=0 colour x y got want channel
  for colour; do
    [[ $colour == *,* ]] || colour=$colour,$colour,$colour
    IFS=, read -ra want <<<"$colour,$alpha"
    x=$((width * (block % 2 * 2 + 1) / 4)) y=$((height * (block < 2 ? 1 : 3) / 4))
    read -ra got < <(od -An -tu1 -N4 -j$(((y * width + x) * 4)) pixels)
    for channel in 0 1 2 3; do
      # Codecs and videoconvert are a few levels off. A wrong range moves 8 and 235 by 8 or more.
      (((got[channel] - want[channel]) ** 2 <= 5 ** 2)) ||
        fail "Block $block of $file is ${got[*]}, not ${want[*]}"
    done
    ((++block))
  done
}
