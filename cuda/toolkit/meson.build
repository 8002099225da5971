# Finds out what the CUDA Toolkit can do. What it lacks is an error with -Dcuda=enabled, and is
# otherwise left out, with a warning.
have_cuda = false
have_nvrtc = false
have_nvtx = false
nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: get_option('cuda'))
if not nvcc.found()
  subdir_done()
endif

# Only nvcc knows its toolkit's folders: it may be a link, a wrapper or part of a distribution.
cuda_include_args = []
cuda_library_dirs = []
nvcc_steps = run_command(nvcc, '--dryrun', '-E', '-x', 'cu', '/dev/null', check: false).stderr()
foreach line : nvcc_steps.split('\n')
  foreach word : line.replace('"', ' ').split()
    if line.startswith('#$ INCLUDES=') and word.startswith('-I')
      cuda_include_args += '-isystem' + word.substring(2)
    elif line.startswith('#$ LIBRARIES=') and word.startswith('-L')
      cuda_library_dirs += word.substring(2)
    endif
  endforeach
endforeach

cuda_version = run_command(nvcc, '--version', check: true).stdout().split(', V')[1].split()[0]
trial_object = meson.current_build_dir() / 'trial.o'
trial = run_command(nvcc, '-std=c++20', '-c', '-x', 'cu', '/dev/null', '-o', trial_object, check: false)
cudart = cpp.find_library('cudart_static', dirs: cuda_library_dirs, required: false)

# Each is the part that cannot be built, and why.
lacks = {}
if cuda_version.version_compare('< 12')
  lacks = {'CUDA': 'nvcc is version @0@. Install the CUDA Toolkit 12 or 13'.format(cuda_version)}
elif trial.returncode() != 0
  lacks = {
    'CUDA': 'nvcc cannot compile an empty file. Install a g++ that it supports, and name that in NVCC_CCBIN. It said:\n' + trial.stderr().strip(),
  }
elif not cudart.found()
  lacks = {'CUDA': 'the toolkit has no libcudart_static.a. Install cuda-cudart-dev'}
else
  have_cuda = true
  have_nvrtc = cpp.check_header('nvrtc.h', args: cuda_include_args)
  have_nvtx = cpp.check_header('nvtx3/nvToolsExt.h', args: cuda_include_args)
  if not have_nvrtc
    lacks += {'cudakernel functions': 'the toolkit has no nvrtc.h. Install cuda-nvrtc-dev'}
  endif
  if not have_nvtx
    lacks += {'profiler ranges': 'the toolkit has no NVTX. Install cuda-nvtx'}
  endif
  # The static runtime opens the driver by itself, so the plugin needs no CUDA library to load.
  cuda_toolkit_dep = declare_dependency(
    compile_args: cuda_include_args,
    dependencies: [cudart, cpp.find_library('rt'), dependency('dl'), threads_dep],
  )
endif

foreach part, reason : lacks
  if get_option('cuda').enabled()
    error('Cannot build with @0@: @1@'.format(part, reason))
  endif
  warning('Building without @0@: @1@'.format(part, reason))
endforeach

if have_cuda
  subdir('architectures')
endif
