# make install, install-compat and uninstall, under DESTDIR and PREFIX.
BINDIR ?= $(PREFIX)/bin
# mb server looks for its dashboard in ../libexec/mb from its own folder.
LIBEXECDIR := $(BINDIR)/../libexec
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
BASH_COMPLETION_DIR ?= $(DATADIR)/bash-completion/completions
ZSH_COMPLETION_DIR ?= $(DATADIR)/zsh/site-functions
INSTALL ?= install

SCHEMAS := $(wildcard results/*schema.json)
MAN_PAGES := $(notdir $(wildcard man/*.[1-8]))
man_path = $(MANDIR)/man$(subst .,,$(suffix $(1)))/$(1)
COMPAT_NAMES := micbench micbench-btreplay perfmonger

# The scripts come from the binary's own option tables. A cross build names its emulator here.
EMULATOR ?=
$(BUILD)/completion/%: $(BUILD)/mb
	@mkdir -p $(@D)
	$(EMULATOR) $< completion $* >$@

# Outside /usr the loader may not look, so there programs are told where the library is.
RPATH_FLAG = $(if $(filter /usr,$(PREFIX)),,-Wl$(comma)-rpath$(comma)$${libdir})
comma := ,
pkg_config_file = printf '%s\n' 'prefix=$(PREFIX)' \
	'libdir=$(patsubst $(PREFIX)/%,$${prefix}/%,$(LIBDIR))' \
	'includedir=$(patsubst $(PREFIX)/%,$${prefix}/%,$(INCLUDEDIR))' '' 'Name: mb' \
	'Description: Benchmarks and regions for the mb toolkit' 'Version: $(VERSION)' \
	'Cflags: -I$${includedir}' 'Libs: -L$${libdir} $(RPATH_FLAG) -lmb' \
	'Libs.private: $(STATIC_LIBRARY_NEEDS)'

# Each name in the NAME section of a page in section 3 becomes a link to that page.
MAN_LINKS := $(shell awk '/^\.Sh/ { names = $$2 == "NAME" } names && /^\.Nm/ { page = substr(FILENAME, 5); \
	if ($$2 ".3" != page) print $$2 ".3:" page }' man/*.3)

.PHONY: install-compat
install: all $(BUILD)/completion/bash $(BUILD)/completion/zsh
	$(INSTALL) -D -m 755 $(BUILD)/mb '$(DESTDIR)$(BINDIR)/mb'
	$(if $(DASHBOARD),$(INSTALL) -D -m 755 -t '$(DESTDIR)$(LIBEXECDIR)/mb' $(BUILD)/mb-dashboard)
	$(INSTALL) -D -m 644 -t '$(DESTDIR)$(DATADIR)/mb' $(SCHEMAS)
	$(INSTALL) -D -m 644 $(BUILD)/completion/bash '$(DESTDIR)$(BASH_COMPLETION_DIR)/mb'
	$(INSTALL) -D -m 644 $(BUILD)/completion/zsh '$(DESTDIR)$(ZSH_COMPLETION_DIR)/_mb'
	$(INSTALL) -D -m 644 -t '$(DESTDIR)$(INCLUDEDIR)' src/lib/mb.h
	$(INSTALL) -D -m 644 -t '$(DESTDIR)$(LIBDIR)' $(BUILD)/lib/$(SONAME) $(BUILD)/lib/libmb.a
	ln -sfn $(SONAME) '$(DESTDIR)$(LIBDIR)/libmb.so'
	$(pkg_config_file) | $(INSTALL) -D -m 644 /dev/stdin '$(DESTDIR)$(LIBDIR)/pkgconfig/mb.pc'
	for page in $(MAN_PAGES); do \
		$(INSTALL) -D -m 644 man/$$page '$(DESTDIR)$(MANDIR)'/man$${page##*.}/$$page || exit; done
	for link in $(MAN_LINKS); do \
		ln -sfn $${link#*:} '$(DESTDIR)$(MANDIR)'/man3/$${link%:*} || exit; done

# The older tools may really be installed here; their programs are never replaced or removed.
install-compat: install
	@cd '$(DESTDIR)$(BINDIR)' && for name in $(COMPAT_NAMES); do \
		if { [ -e $$name ] || [ -L $$name ]; } && [ "$$(readlink $$name)" != mb ]; then \
			echo "$$PWD/$$name is not a link to mb; remove it, or choose another PREFIX" >&2; \
			exit 1; \
		fi; \
	done
	cd '$(DESTDIR)$(BINDIR)' && for name in $(COMPAT_NAMES); do ln -sfn mb $$name || exit; done

uninstall:
	for name in $(COMPAT_NAMES); do link='$(DESTDIR)$(BINDIR)'/$$name; \
		if [ "$$(readlink "$$link")" = mb ]; then rm "$$link" || exit; fi; done
	rm -f '$(DESTDIR)$(BINDIR)/mb' '$(DESTDIR)$(LIBEXECDIR)/mb/mb-dashboard' \
		$(foreach schema,$(notdir $(SCHEMAS)),'$(DESTDIR)$(DATADIR)/mb/$(schema)') \
		'$(DESTDIR)$(BASH_COMPLETION_DIR)/mb' '$(DESTDIR)$(ZSH_COMPLETION_DIR)/_mb' \
		'$(DESTDIR)$(INCLUDEDIR)/mb.h' \
		$(foreach file,$(notdir $(PUBLIC_LIBRARIES)) pkgconfig/mb.pc,'$(DESTDIR)$(LIBDIR)/$(file)') \
		$(foreach link,$(MAN_LINKS),'$(DESTDIR)$(MANDIR)/man3/$(firstword $(subst :, ,$(link)))') \
		$(foreach page,$(MAN_PAGES),'$(DESTDIR)$(call man_path,$(page))')
	for folder in '$(DESTDIR)$(LIBEXECDIR)/mb' '$(DESTDIR)$(DATADIR)/mb'; do \
		if [ -d "$$folder" ]; then rmdir --ignore-fail-on-non-empty "$$folder"; fi; done
