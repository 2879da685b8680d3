# Tests. tests/unit/NAME.c is a cmocka program, tests/cli/NAME.bats drives the binary, and
# tests/rigs/ holds what those need: NAME.c is a program, preload_NAME.c a library for LD_PRELOAD.
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/unit/%, \
	$(call native,$(wildcard tests/unit/*.c)))
PRELOAD_SOURCES := $(wildcard tests/rigs/preload_*.c)
RIGS := $(patsubst %.c,$(BUILD)/%.so,$(PRELOAD_SOURCES)) \
	$(patsubst %.c,$(BUILD)/%,$(call native,$(filter-out $(PRELOAD_SOURCES),$(wildcard tests/rigs/*.c))))
FUSE_CFLAGS = $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags fuse3))

.PHONY: check test-programs rigs
rigs: $(RIGS)
test-programs: all $(UNIT_TESTS) rigs

check:
	+PYTHON='$(PYTHON)' MAKE='$(MAKE)' BUILD='$(BUILD)' scripts/check

$(BUILD)/tests/unit/%: $(BUILD)/obj/tests/unit/%.o $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(MB_LIBS) -lcmocka

# Rigs are never sanitised: they stand for other programs, or load before the sanitiser's runtime.
RIG_COMPILE = $(CC) $(MB_CPPFLAGS) -std=gnu11 -pthread $(WARNINGS) -O2 -g

$(BUILD)/tests/rigs/%.so: tests/rigs/%.c $(wildcard tests/rigs/*.h)
	@mkdir -p $(@D)
	$(RIG_COMPILE) -shared -fPIC -o $@ $< -ldl

$(BUILD)/tests/rigs/%: tests/rigs/%.c $(wildcard tests/rigs/*.h)
	@mkdir -p $(@D)
	$(RIG_COMPILE) $(if $(findstring fuse,$*),$(FUSE_CFLAGS)) -o $@ $< \
		$(if $(findstring fuse,$*),-lfuse3) -lm

# A program of known bottleneck, for the guests. scripts/score_why.py builds its own.
$(BUILD)/tests/why/%: tests/why/%.c $(wildcard tests/why/*.h)
	@mkdir -p $(@D)
	$(RIG_COMPILE) -o $@ $< -lm
