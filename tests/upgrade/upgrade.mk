# The last release, which tests/system/test_upgrade.py upgrades from. It needs libcsv-dev.

RELEASE := dff2598

build/release/siphon: tests/upgrade/upgrade.mk
	@echo "MAKE release $(RELEASE)"
	@rm -rf $(@D) && mkdir -p $(@D)/source
	@git archive $(RELEASE) | tar -x -C $(@D)/source
	@$(MAKE) -s -C $(@D)/source build/siphon CFLAGS=-O0 >/dev/null
	@cp $(@D)/source/build/siphon $@
