# TORTURE takes --seed N, --faults N, --capture N, and --sweeps with any of kill, write, full, power and alloc.

build/torture/fault.so: tests/torture/fault.c tests/torture/power.c tests/torture/power.h
	@mkdir -p $(@D)
	@$(CC) $(LANGUAGE) $(WARNINGS) -O1 -shared -fPIC -o $@ $(filter %.c,$^)

build/torture/no-ledger: tests/torture/no_ledger.c agent/load/load.c \
	$(filter-out %/load/load.o,$(SOURCES:%.c=build/plain/%.o))
	@mkdir -p $(@D)
	@$(CC) $(HOST_LANGUAGE) $(CFLAGS) -Dledger_standing=no_ledger -o $@ $^ $(LDLIBS)

.PHONY: torture torture-run

RUN_TORTURE = $(IN_MEMORY) $(PYTHON) -B -m tests.torture.run

torture-run: build/siphon build/torture/fault.so build/torture/no-ledger
	$(RUN_TORTURE) $(TORTURE)
	@echo "Without the ledger check it must fail:"
	@SIPHON=build/torture/no-ledger $(RUN_TORTURE) --faults 100 --capture 0 --sweeps 2>&1 | \
		grep -m 1 '^AssertionError: seed'
	@for file in state.mdb master.key warehouse.db; do echo "So it must without syncing $$file:"; \
		POWER_SKIP=$$file $(IN_MEMORY) $(PYTHON) -B -m tests.torture.power 2>&1 | \
		grep -m 1 '^AssertionError' | cut -c 1-100 | grep . || exit 1; done

torture:
	@packaging/need.sh $(TEST_PACKAGES)
	$(SUBMAKE) torture-run
