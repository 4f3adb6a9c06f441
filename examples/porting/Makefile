# Written for nvcc. `make NVCC="polyfat cc"` builds the same source for NVIDIA, AMD and the CPU.
NVCC = nvcc
NVCCFLAGS = -O2 -std=c++17 -arch=sm_80

histogram: histogram.cu
	$(NVCC) $(NVCCFLAGS) $< -o $@
