# The libraries of mb why. The demangler is a small archive. libdw and Capstone are loaded when they
# are needed (src/profile/code/libraries.c), except by the static binary, which holds them.
MB_LIBS += -liberty -ldl

$(BUILD)/obj/linked_libraries.o: src/profile/code/libraries.c $(BUILD)/generated/flags
	@mkdir -p $(@D)
	$(COMPILE) -DMB_LINKED_LIBRARIES -c -o $@ $<

# It goes first on the command line, so that the linker leaves its twin in libmb.a alone.
$(BUILD)/mb-static: | $(BUILD)/obj/linked_libraries.o
$(BUILD)/mb-static: LINK += $(BUILD)/obj/linked_libraries.o
$(BUILD)/mb-static: LDLIBS += $(shell $(PKG_CONFIG) --static --libs libdw capstone)
