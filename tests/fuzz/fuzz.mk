# Read by tests/fuzz/run after a build's Makefile. Only the parsers are compiled again, for speed;
# what else they call comes from that build's library.

fuzzed = \
	archive/manifest archive/manifest_check archive/manifest_parse archive/manifest_strings \
	base/escape base/mem base/path base/text baseline/base_format baseline/baseline baseline/infer \
	baseline/run_log \
	commit/journal config/conf config/envfile config/expand config/hosts/urls \
	policy/references/data policy/references/imports policy/references/names policy/references/patterns \
	policy/references/settings policy/references/shell base/json_members overlay/servers_text \
	config/secrets/assignments config/secrets/code config/secrets/projects config/secrets/scan \
	config/secrets/secrets config/secrets/signs net/dns overlay/withheld_text \
	net/tls/frames net/tls/message net/tls/replies net/tls/requests net/tls/scrub \
	config/secrets/placeholder config/secrets/proxied run/clean_text \
	config/hosts/address config/hosts/hosts config/hosts/hostsets config/lines \
	config/network_options config/options config/values git/work net/http net/upstream \
	policy/network review/traffic session/netlog session/record session/system/packages \
	session/table

fuzz_dir = $(checkout)/.build/fuzz
fuzz_cc = clang-14 -std=gnu11 -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
fuzz_compile = mkdir -p $(@D) && $(fuzz_cc) $(DEFS) -I. $(AM_CPPFLAGS) -MMD -MP -c -o $@ $<

.SECONDARY:
-include $(wildcard $(fuzz_dir)/*.d $(fuzz_dir)/src/*/*.d $(fuzz_dir)/src/*/*/*.d)

$(fuzz_dir)/src/%.o: $(checkout)/src/%.c
	$(fuzz_compile)

$(fuzz_dir)/%.o: $(checkout)/tests/fuzz/%.c
	$(fuzz_compile)

$(fuzz_dir)/parsers.a: $(fuzzed:%=$(fuzz_dir)/src/%.o)
	rm -f $@ && $(AR) cr $@ $^

$(fuzz_dir)/%.fuzzer: $(fuzz_dir)/%.o $(fuzz_dir)/parsers.a libephemeral.a
	$(fuzz_cc) -Wl,--as-needed -o $@ $< -Wl,--whole-archive $(fuzz_dir)/parsers.a \
		-Wl,--no-whole-archive $(VERB_LIBS) $(TLS_LIBS)

# An input that fails is left in the target's directory, and the log says where.
fuzz-%: $(fuzz_dir)/%.fuzzer
	rm -rf $(fuzz_dir)/$*.run && mkdir -p $(fuzz_dir)/$*.run/corpus
	cd $(fuzz_dir)/$*.run && if $< -seed=1 -runs=10000 -max_len=2048 -timeout=60 \
		-artifact_prefix=$$PWD/ $(FUZZ_FLAGS) corpus $(checkout)/tests/fuzz/seeds/$* 2>log; \
	then echo "$*: $$(grep DONE log)"; else tail -n 60 log; echo "$*: FAILED"; exit 1; fi
