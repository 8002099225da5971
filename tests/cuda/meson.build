if have_cuda
  test_sources += files('cuda_runtime_test.cpp', 'nvjpeg_test.cpp')
endif
if have_nvrtc
  test_sources += files('nvrtc_test.cpp')
endif
