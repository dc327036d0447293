# The binary that ships. INPUTS keeps the downloads; with it filled, the build needs no network.
# ARCH=arm64 makes that one on a machine of either kind, in build/static-arm64.

INPUTS ?= build/inputs
export ARCH ?= $(if $(filter aarch64,$(shell uname -m)),arm64,amd64)
export MACHINE := $(if $(filter arm64,$(ARCH)),aarch64,x86_64)
export CROSS := $(if $(filter $(MACHINE),$(shell uname -m)),,$(MACHINE)-linux-gnu-)
SUFFIX := $(if $(filter amd64,$(ARCH)),,-$(ARCH))
STATIC := build/static$(SUFFIX)
STATIC_PACKAGES += $(if $(CROSS),gcc-$(subst _,-,$(MACHINE))-linux-gnu)
STATIC_CC := $(if $(CROSS),$(CROSS)gcc,$(CC))

ROOT := $(CURDIR)/$(STATIC)/root
ARCHIVES := $(ROOT)/usr/lib/$(MACHINE)-linux-gnu

# A cross compiler would find its own C library's headers before those of the root.
STATIC_CFLAGS = --sysroot=$(ROOT) -B$(ARCHIVES) -L$(ARCHIVES) -O2 -fPIE -D_FORTIFY_SOURCE=3 \
	-isystem $(ROOT)/usr/include/$(MACHINE)-linux-gnu -isystem $(ROOT)/usr/include \
	-fstack-protector-strong -fstack-clash-protection \
	$(if $(SUFFIX),-mbranch-protection=standard,-fcf-protection) \
	-fno-asynchronous-unwind-tables -fno-unwind-tables \
	-ffunction-sections -fdata-sections -ffile-prefix-map=$(CURDIR)=.

$(STATIC)/libraries.h: $(addprefix packaging/static/,inputs fetch.sh libraries.sh)
	@mkdir -p $(@D)
	@sed -E 's/ $(ARCH)$$//; / (amd|arm)64$$/d' $< >$(@D)/inputs
	@packaging/static/fetch.sh $(@D)/inputs $(abspath $(INPUTS)) >$(STATIC)/files
	@CC='$(STATIC_CC)' CFLAGS='$(STATIC_CFLAGS)' packaging/static/libraries.sh $(STATIC)/files $(ROOT)
	@awk 'BEGIN { printf "#define SIPHON_LIBRARIES" } END { print "" } \
		/^[A-Za-z]/ { printf " \"  %-12s %s\\n\"", $$1, $$2 }' $(@D)/inputs >$@

# No loop over a run's records is in these, so they are built for size.
COLD := config/% \
	$(foreach each,alert cli console home inspect orders review service status uplink,agent/$(each)/%)

$(STATIC)/%.o: %.c $(STATIC)/libraries.h Makefile packaging/static/static.mk
	@mkdir -p $(@D)
	@$(STATIC_CC) $(LANGUAGE) $(WARNINGS) $(STATIC_CFLAGS) -flto -include $(STATIC)/libraries.h \
		$(if $(filter $(COLD),$<),-Os) -MMD -MP -c -o $@ $<

# Siphon's own code as one object, which is what someone who relinks starts from.
$(STATIC)/siphon.o: $(patsubst %.c,$(STATIC)/%.o,$(SOURCES) packaging/static/start.c)
	@$(STATIC_CC) $(WARNINGS) $(STATIC_CFLAGS) -flto=auto -flinker-output=nolto-rel -r -o $@ $^

$(STATIC)/siphon: $(STATIC)/siphon.o packaging/static/link.sh
	@echo "LINK $@"
	@CC='$(STATIC_CC)' packaging/static/link.sh $< $(ARCHIVES) $@
