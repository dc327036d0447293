# The binary that ships. INPUTS keeps the downloads; with it filled, the build needs no network.

INPUTS ?= build/inputs
ROOT := $(CURDIR)/build/static/root
ARCHIVES := $(ROOT)/usr/lib/x86_64-linux-gnu
STATIC_CFLAGS := --sysroot=$(ROOT) -B$(ARCHIVES) -O2 -fPIE -D_FORTIFY_SOURCE=3 \
	-fstack-protector-strong -fstack-clash-protection -fcf-protection \
	-ffunction-sections -fdata-sections -ffile-prefix-map=$(CURDIR)=.

build/static/libraries.h: $(addprefix packaging/static/,inputs fetch.sh libraries.sh)
	@mkdir -p $(@D)
	@packaging/static/fetch.sh $< $(abspath $(INPUTS)) >build/static/files
	@CC='$(CC)' CFLAGS='$(STATIC_CFLAGS)' packaging/static/libraries.sh build/static/files $(ROOT)
	@awk 'BEGIN { printf "#define SIPHON_LIBRARIES" } END { print "" } \
		/^[A-Za-z]/ { printf " \"  %-12s %s\\n\"", $$1, $$2 }' $< >$@

# No loop over a run's records is in these, so they are built for size.
COLD := config/% $(foreach each,cli console home inspect review service status uplink,agent/$(each)/%)

build/static/%.o: %.c build/static/libraries.h Makefile packaging/static/static.mk
	@mkdir -p $(@D)
	@$(CC) $(LANGUAGE) $(WARNINGS) $(STATIC_CFLAGS) -flto -include build/static/libraries.h \
		$(if $(filter $(COLD),$<),-Os) -MMD -MP -c -o $@ $<

# Siphon's own code as one object, which is what someone who relinks starts from.
build/static/siphon.o: $(patsubst %.c,build/static/%.o,$(SOURCES) packaging/static/start.c)
	@$(CC) $(WARNINGS) $(STATIC_CFLAGS) -flto=auto -flinker-output=nolto-rel -r -o $@ $^

build/static/siphon: build/static/siphon.o packaging/static/link.sh
	@echo "LINK $@"
	@CC='$(CC)' packaging/static/link.sh $< $(ARCHIVES) $@
