# The quick start with Make, against an installed polyfat. `make TARGETS="h100 cpu"` builds for fewer devices.
VPATH = ../quickstart
TARGETS = default
CPPFLAGS += -I. $(shell pkg-config --cflags polyfat)
LDLIBS += $(shell pkg-config --libs polyfat)

quickstart: main.o kernels.o
	$(LINK.o) $^ $(LDLIBS) -o $@

# This also writes kernels.h, which main.c includes.
kernels.o: scale.cu
	polyfat build $< -o $@ --embed kernels --depfile kernels.d --for $(TARGETS)

main.o: kernels.o

-include kernels.d
