benchmark_dep = dependency('benchmark', required: get_option('benchmark'), include_type: 'system')
if not benchmark_dep.found()
  subdir_done()
endif

bench_sources = [
  'camera.cpp',
  'conversion_peers.cpp',
  'cpu_conversion_plan.cpp',
  'cpu_picture_plan.cpp',
  'cpu_plan.cpp',
  'deinterlace_plan.cpp',
  'ffmpeg_peer.cpp',
  'heavy_filter_plan.cpp',
  'live_picture_plan.cpp',
  'main.cpp',
  'pipeline_rig.cpp',
  'report.cpp',
  'scenery.cpp',
]
bench_args = []
npp_deps = []
yuv_dep = cpp.find_library('yuv', has_headers: 'libyuv.h', required: false)
bench_args += yuv_dep.found() ? ['-DHAVE_LIBYUV'] : []
swscale_dep = dependency('libswscale', required: false, include_type: 'system')
bench_args += swscale_dep.found() ? ['-DHAVE_SWSCALE'] : []
zimg_dep = dependency('zimg', required: false, include_type: 'system')
bench_args += zimg_dep.found() ? ['-DHAVE_ZIMG'] : []
# Debian has OpenCV's pkg-config file only with all of its modules.
opencv_include = '-isystem/usr/include/opencv4'
opencv_deps = []
if cpp.has_header('opencv2/imgproc.hpp', args: opencv_include)
  bench_args += ['-DHAVE_OPENCV', opencv_include]
  opencv_deps = [cpp.find_library('opencv_core'), cpp.find_library('opencv_imgproc')]
endif
if have_cuda
  bench_sources += [
    'footprint.cpp',
    'gpu_conversion_plan.cpp',
    'gpu_picture_plan.cpp',
    'kernel_plan.cpp',
    'kernel_rig.cpp',
    'live_plan.cpp',
    'npp_peer.cpp',
    'transfer_plan.cpp',
  ]
  if cpp.has_header('nppi.h', dependencies: cuda_toolkit_dep)
    bench_args += '-DHAVE_NPP'
    foreach name : ['nppc', 'nppial', 'nppicc', 'nppidei', 'nppif', 'nppig']
      npp_deps += cpp.find_library(name, dirs: cuda_library_dirs)
    endforeach
  endif
endif

executable(
  'cudafilters-bench',
  bench_sources,
  cpp_args: bench_args,
  dependencies: [support_dep, benchmark_dep, npp_deps, opencv_deps, swscale_dep, yuv_dep, zimg_dep],
  implicit_include_directories: false,
  override_options: ['unity=off'],
)
