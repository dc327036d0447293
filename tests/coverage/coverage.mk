# The lines of Siphon that the unit and system tests run. The report is build/covered/index.html.

COVERED = $(patsubst %.c,build/covered/%.o,$(1) tests/coverage/at_signal.c)

build/covered/%.o: %.c Makefile
	@mkdir -p $(@D)
	@$(CC) $(HOST_LANGUAGE) -O0 --coverage -MMD -MP -c -o $@ $<

build/covered/siphon: $(call COVERED,$(SOURCES))
	@$(CC) --coverage -o $@ $^ $(LDLIBS)

build/covered/unit: $(call COVERED,$(UNIT_SOURCES) $(LIBRARY))
	@$(CC) --coverage -o $@ $^ $(LDLIBS) -lcmocka

.PHONY: coverage

coverage:
	@packaging/need.sh $(TEST_PACKAGES) gcovr
	$(SUBMAKE) build/covered/siphon build/covered/unit $(SYSTEM_NEEDS)
	@find build/covered -name '*.gcda' -delete
	build/covered/unit
	$(IN_MEMORY) GCOV_ERROR_FILE=/dev/null SIPHON=build/covered/siphon $(PYTEST) tests/system
	gcovr --exclude tests --print-summary --fail-under-line 93 \
		--html-details build/covered/index.html build/covered
