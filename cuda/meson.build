# Not every installation of the toolkit has it, so only -Dnvjpeg=enabled insists.
nvjpeg_option = get_option('nvjpeg').require(have_cuda, error_message: 'it needs CUDA')
have_nvjpeg = have_cuda and cpp.check_header('nvjpeg.h', args: cuda_include_args, required: nvjpeg_option)

if not have_cuda
  cuda_lib = static_library('cuda', 'absent.cpp', kwargs: plain_library)
  cuda_dep = declare_dependency(link_with: cuda_lib, dependencies: transfer_dep)
  subdir_done()
endif

nvcc_args = [
  '-std=c++20',
  '-O3',
  '--expt-relaxed-constexpr',
  '--fmad=false',
  '--threads=2',
  '--resource-usage',
  '-I@SOURCE_ROOT@',
  '-Xcompiler=-fPIC,-fvisibility=hidden,-Wall,-Wextra,-Wno-missing-field-initializers',
  '-Xfatbin=-compress-all',
]
# Not -gencode, which ccache takes for -g, and then shares nothing between build folders.
foreach architecture : architectures
  nvcc_args += '--generate-code=arch=compute_@0@,code=sm_@0@'.format(architecture)
endforeach
nvcc_args += '--generate-code=arch=compute_@0@,code=compute_@0@'.format(architectures[-1])
if get_option('werror')
  nvcc_args += ['-Werror=all-warnings', '-Xcompiler=-Werror']
endif

# Meson does the same for the C++ compiler.
ccache = find_program('ccache', required: false)
compile = ccache.found() ? [ccache, nvcc] : [nvcc]

# Not Meson's own CUDA support: before 1.4 that misses header changes, and ignores werror.
kernel_stacks = find_program('kernel-stacks')
kernels = []
usage_reports = []
foreach name : [
  'blend',
  'blur',
  'deinterlace',
  'draw',
  'map_pixels',
  'mosaic',
  'resample_floats',
  'resample_integers',
  'reweigh',
  'tally',
  'tensor_samples',
  'texel_maps',
  'turn',
  'turn_422',
  'warp',
]
  compiled = custom_target(
    name + '_kernels',
    input: 'kernels' / name + '.cu',
    output: [name + '.cu.o', name + '.cu.usage'],
    depfile: name + '.cu.d',
    command: [
      [kernel_stacks, 'record', '@OUTPUT1@'],
      [compile, nvcc_args, '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT0@'],
    ],
  )
  kernels += compiled[0]
  usage_reports += compiled[1]
endforeach

# Room for the registers that the widest blur spills, and not for a copy of a PixelMap.
most_stack_bytes = '256'
test('kernel stacks', kernel_stacks, args: ['check', most_stack_bytes, usage_reports])

# Reading a file makes Meson configure again when it changes.
header_names = []
header_texts = []
foreach name : [
  'core/image/layout.hpp',
  'core/image/read_level.hpp',
  'cuda/jit/user/arguments.hpp',
  'cuda/jit/user/column.cuh',
  'cuda/jit/user/entry.cuh',
  'cuda/jit/user/frame.cuh',
  'cuda/jit/user/helpers.cuh',
  'cuda/jit/user/load.cuh',
  'cuda/jit/user/store.cuh',
  'cuda/kernels/writer.cuh',
]
  header_names += '"' + name + '"'
  header_texts += 'R"header(' + fs.read('..' / name) + ')header"'
endforeach
configure_file(
  input: 'jit/user_headers.hpp.in',
  output: 'user_headers.hpp',
  configuration: {'NAMES': ', '.join(header_names), 'TEXTS': ', '.join(header_texts)},
)

cuda_deps = [transfer_dep, cuda_toolkit_dep]
cuda_lib = static_library(
  'cuda',
  'check.cpp',
  'cuda_device.cpp',
  'cuda_jpeg_decoder.cpp',
  'driver.cpp',
  'jit/exit_gate.cpp',
  'jit/nvrtc.cpp',
  'jit/user_source.cpp',
  'late_pinnings.cpp',
  'open.cpp',
  'user_module.cpp',
  have_nvrtc ? ['jit/nvrtc_library.cpp', 'jit/nvrtc_program.cpp'] : 'jit/nvrtc_absent.cpp',
  have_nvjpeg ? ['jpeg/nvjpeg_library.cpp', 'jpeg/nvjpeg_session.cpp'] : 'jpeg/nvjpeg_absent.cpp',
  kernels,
  cpp_args: have_nvtx ? '-DHAVE_NVTX' : [],
  cpp_pch: '../transfer/pch/threads.hpp',
  dependencies: cuda_deps,
  kwargs: plain_library,
)
cuda_dep = declare_dependency(link_with: cuda_lib, dependencies: cuda_deps)

if have_nvrtc
  check_kernel = executable(
    'cudafilters-check-kernel',
    'jit/check_kernel.cpp',
    dependencies: cuda_dep,
    implicit_include_directories: false,
    install: true,
  )
endif
