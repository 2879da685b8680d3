# libmb for users, in $(BUILD)/lib. Its objects are compiled apart from mb's, as position-independent
# code, and the linker keeps only what the names in src/lib/mb.map reach.
SONAME := libmb.so.0
EXPORTS := $(shell sed -n 's/^ *\(mb_[a-z_]*\);/\1/p' src/lib/mb.map)
STATIC_LIBRARY_NEEDS := -ljansson -lhwloc -lnuma -lblkid -lpfm -lz -lm -pthread
PUBLIC_LIBRARIES := $(BUILD)/lib/$(SONAME) $(BUILD)/lib/libmb.so $(BUILD)/lib/libmb.a

pic_objects = $(patsubst $(BUILD)/obj/%,$(BUILD)/obj/pic/%,$(call objects,$(1)))
REGION_OBJECT := $(call pic_objects,src/lib/region.c)
RUNNER_OBJECTS := $(call pic_objects,$(sort $(wildcard cmd/lib/*.c probes/bench/*.c \
	$(patsubst %,cmd/cli/%.c,cli expect measure measure_options output parse simulated) \
	$(patsubst %,src/%/*.[cS],base counters harness machine module monitor result report report/monitor) \
	$(patsubst %,src/report/%.c,compare/junit compare/trackers stacks/collapsed stacks/pprof) src/compare/gated.c)))

.PHONY: library
all: $(if $(SANITIZE),,library)
library: $(PUBLIC_LIBRARIES)

$(BUILD)/obj/pic/%.o: %.c $(BUILD)/generated/flags
	@mkdir -p $(@D)
	$(COMPILE) -fPIC -fno-semantic-interposition -ffunction-sections -fdata-sections -c -o $@ $<

$(BUILD)/obj/pic/%.o: %.S $(BUILD)/generated/flags
	@mkdir -p $(@D)
	$(COMPILE) -fPIC -c -o $@ $<

$(BUILD)/obj/pic/src/base/version.o: $(BUILD)/generated/build_info.h

$(BUILD)/lib/$(SONAME): $(REGION_OBJECT) $(RUNNER_OBJECTS) src/lib/mb.map
	@mkdir -p $(@D)
	$(LINK) -shared -Wl,-soname,$(SONAME),--version-script,src/lib/mb.map,--gc-sections \
		$(if $(SANITIZE),,-Wl,-z,defs) -o $@ $(filter %.o,$^) $(MB_LIBS) $(LDLIBS)

$(BUILD)/lib/libmb.so: $(BUILD)/lib/$(SONAME)
	ln -sfn $(SONAME) $@

# An archive has no list of exports, so the objects become one, whose other names are made local.
OBJCOPY ?= $(shell $(CC) -print-prog-name=objcopy)
$(BUILD)/obj/pic/runner.o: $(RUNNER_OBJECTS) src/lib/mb.map
	$(CC) -r -nostdlib -Wl,--gc-sections $(addprefix -u ,$(filter-out mb_region_% mb_watched_,$(EXPORTS))) \
		-o $@ $(filter %.o,$^)
	$(OBJCOPY) $(addprefix -G ,$(EXPORTS)) $@

$(BUILD)/lib/libmb.a: $(REGION_OBJECT) $(BUILD)/obj/pic/runner.o
	@mkdir -p $(@D)
	@rm -f $@
	$(AR) qcs $@ $^

# The programs of tests/cli/library.bats use the shared library, as a user's would.
test-programs: $(patsubst %.c,$(BUILD)/%,$(wildcard tests/library/*.c))
$(BUILD)/tests/library/%: $(BUILD)/obj/tests/library/%.o $(BUILD)/lib/libmb.so
	@mkdir -p $(@D)
	$(LINK) -o $@ $< -L$(BUILD)/lib -lmb -Wl,-rpath,'$$ORIGIN/../../lib'
