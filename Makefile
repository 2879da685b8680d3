# make [check | lint | bench | install]. README.md says what each needs.
VERSION := 0.1.0
PREFIX ?= /usr/local
BUILD ?= build
PKG_CONFIG ?= pkg-config
# The distribution's own Python, because that is the one that sees its python3-* packages.
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)
CFLAGS ?= -O2 -g

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:

ARCH := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))
PACKAGES := jansson hwloc numa liburing blkid zlib
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla \
	-Wundef -Wno-missing-field-initializers -Wno-unused-parameter $(if $(WERROR),-Werror)
SANITIZER_FLAGS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all \
	-fno-omit-frame-pointer)
MB_CPPFLAGS := -D_GNU_SOURCE -I. -Isrc -I$(BUILD)/generated \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(PACKAGES)))
MB_CFLAGS := -std=gnu11 -pthread $(WARNINGS) $(SANITIZER_FLAGS)
MB_LIBS := -Wl,--as-needed $(shell $(PKG_CONFIG) --libs $(PACKAGES)) -laio -lpfm -lcsv -lm
COMPILE = $(CC) $(MB_CPPFLAGS) $(CPPFLAGS) $(MB_CFLAGS) $(CFLAGS) $(call isa_flags,$<) -MMD -MP
LINK = $(CC) $(MB_CFLAGS) $(CFLAGS) $(LDFLAGS)

# A file named for an instruction set is built only for its architecture, and alone gets the flags
# of that set. Callers pick it at run time, so one binary runs on any CPU of the architecture.
ONLY_x86_64 := x86_64 sse2 avx2 avx512
ONLY_aarch64 := aarch64 neon
FOREIGN := $(filter-out $(ONLY_$(ARCH)),$(ONLY_x86_64) $(ONLY_aarch64))
native = $(filter-out $(foreach isa,$(FOREIGN),%_$(isa).c %_$(isa).S),$(1))
isa_flags = $(if $(filter %_avx2.c,$(1)),-mavx2 -mfma -mbmi -mbmi2 -mpopcnt) \
	$(if $(filter %_avx512.c,$(1)),-mavx512f -mavx512dq -mavx512bw -mavx512vl -mbmi -mbmi2)
objects = $(patsubst %,$(BUILD)/obj/%.o,$(basename $(call native,$(1))))

# Each program has its own main, and takes from the library only what it needs.
COMMAND_SOURCES := cmd/main.c
LIBRARY_SOURCES := $(filter-out $(COMMAND_SOURCES), \
	$(sort $(wildcard src/*/*.[cS] src/*/*/*.[cS] probes/*/*.[cS] probes/*/*/*.[cS] \
	cmd/*.c cmd/cli/*.c)))
LIBRARY := $(BUILD)/libmb.a

.PHONY: all clean install uninstall FORCE
all: $(BUILD)/mb

$(BUILD)/mb: $(call objects,$(COMMAND_SOURCES)) $(LIBRARY)
	$(LINK) -o $@ $^ $(MB_LIBS) $(LDLIBS)

$(LIBRARY): $(call objects,$(LIBRARY_SOURCES))
	@rm -f $@
	@$(AR) qcsT $@ $^

$(BUILD)/obj/%.o: %.c $(BUILD)/generated/flags
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

$(BUILD)/obj/%.o: %.S $(BUILD)/generated/flags
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

# These are rewritten only when they change, so that a build with nothing to do does nothing.
replace_if_changed = if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

$(BUILD)/obj/src/base/version.o: $(BUILD)/generated/build_info.h
$(BUILD)/generated/build_info.h: FORCE
	@mkdir -p $(@D)
	@scripts/build-info '$(VERSION)' '$(CFLAGS) $(SANITIZER_FLAGS)' >$@.new
	@$(replace_if_changed)

# Results name the compiler and its flags, so other ones rebuild everything.
$(BUILD)/generated/flags: FORCE
	@mkdir -p $(@D)
	@echo '$(CC) $(CFLAGS) $(SANITIZER_FLAGS)' >$@.new
	@$(replace_if_changed)

clean:
	rm -rf $(BUILD)

include $(sort $(wildcard scripts/make/*.mk))
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
