# The JSON Schema of siphon.yaml, which packaging/schema.c makes from the option tables.

.PHONY: schema

build/schema: $(patsubst %.c,build/plain/%.o,packaging/schema.c $(LIBRARY))
	@echo "LINK $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

build/siphon.schema.json: build/schema
	@$< >$@

# So that an option which the generator cannot describe fails the build.
all system: build/siphon.schema.json

build/dist$(SUFFIX)/SHA256SUMS: docs/siphon.schema.json

schema: build/siphon.schema.json
	cp $< docs/siphon.schema.json
