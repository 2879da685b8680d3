# The compiler does not list what src/base/embed.h includes, so each object depends on every file
# beside its source that could be embedded.
EMBEDDED := $(foreach type,css js html cl,$(wildcard probes/*/*.$(type) src/*/*.$(type) src/*/*/*.$(type) cmd/*/*.$(type)))
$(foreach file,$(EMBEDDED),$(eval $(call objects,$(wildcard $(dir $(file))*.c)): $(file)))
