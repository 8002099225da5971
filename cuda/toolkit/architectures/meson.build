# Turns the option gpu_architectures into `architectures`: numbers, oldest first.
turing = 75
known = []
listed = run_command(nvcc, '--list-gpu-code', check: true).stdout().split()
foreach number : range(turing, 200)
  if 'sm_@0@'.format(number) in listed
    known += number
  endif
endforeach

architectures = get_option('gpu_architectures')
if architectures == ['native']
  nvidia_smi = find_program('nvidia-smi', required: false)
  gpus = []
  if nvidia_smi.found()
    query = run_command(nvidia_smi, '--query-gpu=compute_cap', '--format=csv,noheader', check: false)
    gpus = query.stdout().replace('.', '').split()
  endif
  # A GPU that nvcc does not know runs the PTX of the one before it.
  architectures = []
  nearest = turing.to_string()
  foreach number : range(turing, 200)
    nearest = number in known ? number.to_string() : nearest
    if number.to_string() in gpus and nearest not in architectures
      architectures += nearest
    endif
  endforeach
  if architectures.length() == 0
    architectures = [turing.to_string()]
  endif
elif architectures.length() == 0
  # One for each family from Turing to Blackwell. Later members run their family's code, but for
  # Jetson Orin, which only Arm hosts have.
  orin = host_machine.cpu_family() == 'aarch64' ? [87] : []
  foreach number : [turing, 80] + orin + [90, 100, 110, 120]
    if number in known
      architectures += number.to_string()
    endif
  endforeach
endif
