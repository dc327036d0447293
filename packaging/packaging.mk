# Man pages, installing, and the packages.

PREFIX ?= /usr/local
export VERSION := $(shell sed -n 's/.*SIPHON_VERSION "\(.*\)"/\1/p' platform/base/version.h)
export MAINTAINER ?= Siphon <siphon@maintainer.invalid>
SOURCE_DATE_EPOCH ?= $(shell git log -1 --format=%ct 2>/dev/null || date +%s)
export SOURCE_DATE_EPOCH PYTHON

MAN_PAGES := build/man/siphon.1 build/man/siphon.yaml.5

build/man/siphon.1: SUMMARY := load files, tables and APIs, and stop when their shape changes
build/man/siphon.1: $(patsubst %,docs/%.md,commands install tutorial tracing console state security codes)
build/man/siphon.yaml.5: SUMMARY := the configuration of siphon
build/man/siphon.yaml.5: \
	$(patsubst %,docs/%.md,configuration sources formats apis programs databases capture destinations dba sqlserver drift values warnings service alerts fleet orders)

$(MAN_PAGES): packaging/man.sh platform/base/version.h
	@mkdir -p $(@D)
	@packaging/man.sh $(basename $(@F)) $(subst .,,$(suffix $@)) '$(SUMMARY)' $(filter %.md,$^) >$@

build/dist$(SUFFIX)/SHA256SUMS: $(STATIC)/siphon $(MAN_PAGES) $(shell find packaging -type f)
	@packaging/packages.sh $(STATIC) $(@D)

static:
	@packaging/need.sh $(STATIC_PACKAGES)
	$(SUBMAKE) $(STATIC)/siphon

packages:
	@packaging/need.sh $(PACKAGING_PACKAGES)
	$(SUBMAKE) build/dist$(SUFFIX)/SHA256SUMS

BINARY ?= build/siphon

install:
	@command -v lowdown >/dev/null || packaging/need.sh lowdown
	$(SUBMAKE) -s $(BINARY) $(MAN_PAGES)
	packaging/install.sh $(BINARY) '$(PREFIX)' '$(DESTDIR)'
	@echo "To run it as a service: sudo $(PREFIX)/lib/siphon/setup"
