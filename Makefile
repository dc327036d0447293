# make             builds build/siphon
# make demo        shows a held run, with no server
# make demo-fleet  shows a home, four sites, and one decision for all of them
# make test        the quick linters, the unit tests and the system tests
# make test-rest   what CI runs after that: clang-tidy, sanitizers, fuzzing, torture, the packages
# make test-arm64  the packages for arm64, and the core of the system tests under emulation
# make static      builds build/static/siphon, which needs no library; or with ARCH=arm64, that one
# make packages    puts that in a .deb, an .rpm and a tarball in build/dist
# make install     installs build/siphon, or BINARY, under DESTDIR and PREFIX
# make fuzz        ten minutes of libFuzzer for each target
# make torture     thousands of seeded faults, against a model of the destination
# make coverage    the share of lines that the tests run
# make bench       speed beside psql, the accuracy of rename and value detection, and a home under load
# make format      lays the C out as the linter wants it

BUILD_PACKAGES := build-essential freetds-dev libcjson-dev libcurl4-openssl-dev libexpat1-dev \
	libhttp-parser-dev libkrb5-dev liblmdb-dev libmariadb-dev libmbedtls-dev libminizip-dev libpq-dev libsqlite3-dev \
	libssh2-1-dev libssl-dev libxxhash-dev libyajl-dev libyaml-dev libzstd-dev zlib1g-dev
DEMO_PACKAGES := $(BUILD_PACKAGES) sqlite3
BENCH_PACKAGES := $(BUILD_PACKAGES) postgresql python3-cryptography python3-psycopg2
FUZZ_PACKAGES := clang libclang-rt-dev
STATIC_PACKAGES := bison build-essential cmake flex gperf perl unzip zstd
PACKAGING_PACKAGES = $(STATIC_PACKAGES) lowdown python3 rpm
TEST_PACKAGES := $(DEMO_PACKAGES) $(BENCH_PACKAGES) \
	chromium chromium-driver clang-format curl faketime firefox-esr flake8 git iproute2 \
	krb5-admin-server krb5-kdc python3-gssapi libcmocka-dev \
	libcsv-dev mariadb-server mypy libnss-wrapper nginx-light openssh-server python3-pymysql procps python3-aiosmtpd python3-jsonschema python3-openssl \
	python3-prometheus-client python3-pytest python3-pytest-xdist python3-selenium python3-tds \
	python3-graphql-core python3-oauthlib python3-openpyxl python3-typeshed python3-xlsxwriter python3-yaml shellcheck sqlfluff strace time tshark tzdata
REST_PACKAGES := $(TEST_PACKAGES) $(PACKAGING_PACKAGES) $(FUZZ_PACKAGES) \
	clang-tidy debootstrap lintian man-db rpmlint systemd-container

# Debian's own Python, which is the one that sees Debian's Python packages.
PYTHON ?= /usr/bin/python3
JOBS ?= $(shell nproc)

CFLAGS ?= -O2 -g -D_FORTIFY_SOURCE=2 -fstack-protector-strong -flto=auto
LANGUAGE := -std=c11 -D_GNU_SOURCE -I.
HOST_LANGUAGE = $(LANGUAGE) -isystem $(shell pg_config --includedir)
WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wvla -Wstrict-prototypes -Wmissing-prototypes \
	-Werror -Wno-missing-field-initializers
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
# Each of the thousands of runs in the system tests then starts a fifth sooner. For gcc.
SANITIZE_LINK := $(SANITIZE) -no-pie -static-libasan -static-libubsan
LDLIBS := -lcjson -lcrypto -lcurl -lexpat -lgssapi_krb5 -lhttp_parser -llmdb -lmariadb -lmbedtls \
	-lmbedx509 -lmbedcrypto -lminizip -lpq -lsqlite3 -lssh2 -lsybdb -lxxhash -lyajl -lyaml -lzstd -lz -lm

BUILDS := plain sanitized static static-arm64 fuzz covered
SOURCES := $(sort $(shell find agent config platform storage -name '*.c'))
LIBRARY := $(filter-out agent/cli/%,$(SOURCES))
UNIT_SOURCES := $(sort $(shell find tests/unit -name '*.c'))
ALL_C := $(sort $(shell find agent config packaging platform storage tests -name '*.[ch]'))
C_SOURCES := $(filter %.c,$(ALL_C))
SCRIPTS := .ci/run $(wildcard packaging/deb/p*) $(shell find docs packaging tests -name '*.*sh')

.PHONY: all demo demo-fleet static packages install bench format clean
.PHONY: test test-rest lint tidy unit system system-sanitized shipped
.SECONDARY:
.DELETE_ON_ERROR:

all: build/siphon

build/siphon: $(SOURCES:%.c=build/plain/%.o)
	@echo "LINK $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

build/plain/%.o: %.c Makefile
	@mkdir -p $(@D)
	@echo "CC   $<"
	@$(CC) $(HOST_LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

build/sanitized/%.o: %.c Makefile
	@mkdir -p $(@D)
	@$(CC) $(HOST_LANGUAGE) $(WARNINGS) $(SANITIZE) -MMD -MP -c -o $@ $<

build/sanitized/siphon: $(SOURCES:%.c=build/sanitized/%.o)
	@$(CC) $(SANITIZE_LINK) -o $@ $^ $(LDLIBS)

build/sanitized/unit: $(patsubst %.c,build/sanitized/%.o,$(UNIT_SOURCES) $(LIBRARY))
	@$(CC) $(SANITIZE) -o $@ $^ $(LDLIBS) -lcmocka

# The console's pages as rows of a C table: a name, and its bytes with a NUL.
PAGES := $(sort $(wildcard agent/console/pages/*))
build/pages.inc: $(PAGES) agent/console/pages
	@mkdir -p $(@D)
	@for page in $(PAGES); do echo "{\"$${page##*/}\", (const unsigned char[]){"; \
		od -An -v -tu1 $$page | sed 's/[0-9][0-9]*/&,/g'; echo '0}},'; done >$@

$(patsubst %,build/%/agent/console/console.o,$(BUILDS)): build/pages.inc

# How many steps the analyser takes from each function. This is its own default.
TIDY_STEPS ?= 225000

# A file is checked again when it or a header changes, which is when its object is rebuilt.
build/tidy/%.ok: %.c build/sanitized/%.o .clang-tidy
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(HOST_LANGUAGE) -Xclang -analyzer-config \
		-Xclang max-nodes=$(TIDY_STEPS) >$@.log 2>&1 || { cat $@.log; exit 1; }
	@touch $@

SUBMAKE = @$(MAKE) --no-print-directory -j$(JOBS)

demo:
	@packaging/need.sh $(DEMO_PACKAGES)
	$(SUBMAKE) -s build/siphon
	@docs/demo/run.sh build/siphon build/demo

demo-fleet:
	@packaging/need.sh $(BUILD_PACKAGES) postgresql
	$(SUBMAKE) -s build/siphon
	@docs/demo/fleet.sh build/siphon

test:
	@packaging/need.sh $(TEST_PACKAGES)
	$(SUBMAKE) lint $(SYSTEM_NEEDS) unit
	$(SUBMAKE) system

# `shipped` mostly waits, for downloads and for systemd, so the analysis runs beside it.
test-rest:
	@packaging/need.sh $(REST_PACKAGES)
	$(SUBMAKE) shipped tidy $(FUZZ_TARGETS) TIDY_STEPS=40000 FUZZ_LIMIT='-seed=1 -runs=5000'
	$(SUBMAKE) system-sanitized BRIEF=--brief
	$(SUBMAKE) torture-run TORTURE='--faults 100 --capture 50 --sweeps write --worlds 2 3'

# ONLY=word picks the unit or system tests that have the word in their name or their file's.
unit: build/sanitized/unit
	build/sanitized/unit $(ONLY)

# The scheme's own library to check webhook signatures with, and a REST server that is not ours.
build/node/node_modules/json-server:
	@command -v npm >/dev/null || packaging/need.sh npm
	npm install --prefix build/node --silent --ignore-scripts standardwebhooks@1.0.0 json-server@0.17.4

# Twice the cores, because the tests spend half their time waiting.
PYTEST = $(PYTHON) -B -m pytest -c tests/setup.cfg -n $$((2 * $(JOBS)))

# The tests' folders and databases lie in memory if there is room, which spares waiting for fsync.
IN_MEMORY = TMPDIR=$${TMPDIR:-$$(tests/scratch.sh)}

SYSTEM_NEEDS := build/siphon build/release/siphon
SYSTEM_TESTS = tests/system $(BRIEF) $(if $(ONLY),-k '$(ONLY)')

system: $(SYSTEM_NEEDS)
	$(IN_MEMORY) SIPHON=build/siphon $(PYTEST) $(SYSTEM_TESTS)

system-sanitized: build/sanitized/siphon $(SYSTEM_NEEDS) build/node/node_modules/json-server
	$(IN_MEMORY) SIPHON=build/sanitized/siphon $(PYTEST) $(SYSTEM_TESTS)

# The static binary has its own glibc, iconv, TLS, curl and database clients. These tests lean on them.
LIBRARY_TESTS := $(patsubst %,tests/system/test_%.py,air_gap alerts capture_server command_source connections files \
	home http_each http_source kerberos mysql_source oauth postgres_source saved service sftp singer sqlserver_login state upgrade values xlsx)

# Only unpacked, since installing it would start a server.
build/prometheus/usr/bin/promtool:
	mkdir -p build/prometheus
	cd build/prometheus && apt-get -qq download prometheus && dpkg-deb -x prometheus_*.deb .

shipped: build/dist/SHA256SUMS $(SYSTEM_NEEDS) build/prometheus/usr/bin/promtool
	SIPHON=build/static/siphon $(PYTEST) tests/packaging $(LIBRARY_TESTS)

tidy: $(patsubst %.c,build/tidy/%.ok,$(C_SOURCES))

lint:
	$(PYTHON) -B tests/layers.py
	@clang-format --dry-run --Werror $(ALL_C)
	$(PYTHON) -m flake8 --config tests/setup.cfg packaging tests
	$(PYTHON) -m mypy --config-file tests/setup.cfg
	shellcheck $(SCRIPTS)

bench:
	@packaging/need.sh $(BENCH_PACKAGES) $(STATIC_PACKAGES) mariadb-server pgloader python3-openpyxl \
		python3-pymysql time
	$(SUBMAKE) -s build/static/siphon
	$(PYTHON) -B -m tests.bench.renames build/static/siphon
	$(PYTHON) -B -m tests.bench.values_history build/static/siphon
	$(PYTHON) -B -m tests.bench.values_seeded build/static/siphon
	$(PYTHON) -B -m tests.bench.load build/static/siphon
	$(PYTHON) -B -m tests.bench.database build/static/siphon
	$(PYTHON) -B -m tests.bench.capture build/static/siphon
	$(PYTHON) -B -m tests.bench.workbook build/static/siphon
	$(PYTHON) -B -m tests.bench.apis build/static/siphon
	$(PYTHON) -B -m tests.bench.growth build/static/siphon
	$(PYTHON) -B -m tests.bench.soak build/static/siphon
	$(PYTHON) -B -m tests.bench.fleet build/static/siphon

format:
	@clang-format -i $(ALL_C)

clean:
	rm -rf build

include packaging/static/static.mk packaging/packaging.mk packaging/schema.mk $(wildcard tests/*/*.mk)
-include $(wildcard $(foreach kind,$(BUILDS),$(C_SOURCES:%.c=build/$(kind)/%.d)))
