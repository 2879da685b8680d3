# make fuzz [FUZZ=NAME...] [FUZZ_SECONDS=N] [FUZZ_SEED=N] runs the libFuzzer targets
# tests/fuzz/NAME.c. It needs clang. A target starts from the files in tests/fuzz/seeds/NAME/, if there
# are any, and leaves an input that fails in build/fuzz/. With a seed, it forgets what earlier runs
# found, so that the run can be repeated.
FUZZ ?= $(patsubst tests/fuzz/%.c,%,$(wildcard tests/fuzz/*.c))
FUZZ_SECONDS ?= 30
# The sanitisers of LLVM 17 and older crash on kernels that randomise 32 bits of an address.
FUZZ_LAUNCHER = $(shell setarch -R true 2>/dev/null && echo setarch -R)

.PHONY: fuzz
fuzz:
	+$(MAKE) BUILD=$(BUILD)/fuzz CC=clang CFLAGS='-O1 -g' SANITIZE=fuzzer-no-link,address,undefined \
		$(FUZZ:%=run-fuzzer-%)

run-fuzzer-%: $(BUILD)/%
	@$(if $(FUZZ_SEED),rm -rf $(BUILD)/corpus/$*;) mkdir -p $(BUILD)/corpus/$*
	@$(FUZZ_LAUNCHER) $< -max_total_time=$(FUZZ_SECONDS) -seed=$(or $(FUZZ_SEED),0) -timeout=5 \
		-verbosity=0 -print_final_stats=1 -artifact_prefix=$(BUILD)/$*- $(BUILD)/corpus/$* \
		$(wildcard tests/fuzz/seeds/$*) >$<.log 2>&1 || { tail -n 60 $<.log; exit 1; }
	@sed -n 's/^stat::number_of_executed_units: *\(.*\)/ok   fuzz  $* (\1 inputs)/p' $<.log

$(addprefix $(BUILD)/,$(if $(findstring fuzzer,$(SANITIZE)),$(FUZZ))): $(BUILD)/%: \
		$(BUILD)/obj/tests/fuzz/%.o $(LIBRARY)
	$(LINK) -fsanitize=fuzzer -o $@ $^ $(MB_LIBS)
