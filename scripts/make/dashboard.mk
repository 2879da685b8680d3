# mb-dashboard, the program behind mb server. It alone links libmicrohttpd, and is left out where
# that is missing, or with DASHBOARD= on the command line.
DASHBOARD ?= $(shell $(PKG_CONFIG) --exists libmicrohttpd && echo yes)
DASHBOARD_OBJECTS := $(call objects,$(wildcard cmd/dashboard/*.c))

ifneq ($(DASHBOARD),)
all: $(BUILD)/mb-dashboard
$(DASHBOARD_OBJECTS): MB_CPPFLAGS += \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags libmicrohttpd))
endif

$(BUILD)/mb-dashboard: $(DASHBOARD_OBJECTS) $(LIBRARY)
	$(LINK) -o $@ $^ $(MB_LIBS) $(shell $(PKG_CONFIG) --libs libmicrohttpd) $(LDLIBS)
