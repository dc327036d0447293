# The core of the system tests against the arm64 binary, which qemu runs.

ARM_TESTS := $(patsubst %,tests/system/test_%.py,air_gap compare formats ids kerberos modes \
	mysql_source recovery sftp sqlserver_login state upgrade values xlsx)

# A processor without pointer authentication, which qemu is very slow at.
build/static-arm64/emulated: tests/arm/arm.mk
	printf '#!/bin/sh\nexec qemu-aarch64-static -cpu cortex-a72 %s "$$@"\n' "$(CURDIR)/$(@D)/siphon" >$@
	chmod +x $@

.PHONY: test-arm64

test-arm64:
	@packaging/need.sh $(REST_PACKAGES) qemu-user-static
	$(SUBMAKE) packages ARCH=arm64
	$(SUBMAKE) build/static-arm64/emulated build/static/siphon $(SYSTEM_NEEDS)
	$(IN_MEMORY) SIPHON=build/static-arm64/emulated $(PYTEST) tests/arm $(ARM_TESTS)
