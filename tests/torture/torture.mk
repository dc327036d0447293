# TORTURE takes --seed N, --faults N, --capture N, and --sweeps with any of kill, write, full and alloc.

build/torture/fault.so: tests/torture/fault.c
	@mkdir -p $(@D)
	@$(CC) $(LANGUAGE) $(WARNINGS) -O1 -shared -fPIC -o $@ $<

build/torture/no-ledger: tests/torture/no_ledger.c agent/load/load.c \
	$(filter-out %/load/load.o,$(SOURCES:%.c=build/plain/%.o))
	@mkdir -p $(@D)
	@$(CC) $(HOST_LANGUAGE) $(CFLAGS) -Dledger_standing=no_ledger -o $@ $^ $(LDLIBS)

.PHONY: torture torture-run

torture-run: build/siphon build/torture/fault.so build/torture/no-ledger
	$(PYTHON) -B -m tests.torture.run $(TORTURE)
	@echo "Without the ledger check it must fail:"
	@SIPHON=build/torture/no-ledger $(PYTHON) -B -m tests.torture.run --faults 100 --capture 0 --sweeps 2>&1 | \
		grep -m 1 '^AssertionError: seed'

torture:
	@packaging/need.sh $(BENCH_PACKAGES)
	$(SUBMAKE) torture-run
