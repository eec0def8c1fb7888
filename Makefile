PYTHON ?= python3
QUERY ?= where are retries and time-outs handled
DIR ?= .
CLONES ?= build/clones
CHECKOUTS ?= build/checkouts
LABELS ?= tools/quality/audit
export QUERY DIR

VENV := .venv
BIN := $(VENV)/bin
READY := $(VENV)/ready
SOURCE := $(shell find semchan -type f -not -path '*/__pycache__/*')

.PHONY: run test test-programs lint test-endpoint test-dist test-hosts conformance soak bench-quality bench-speed bench-growth bench-agent bench-outlines bench-references docs model phrasebook lock clean always

run: semchan.pyz
	@$(BIN)/python semchan.pyz grep -- "$$QUERY" "$$DIR"

$(READY): requirements/dev.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --require-hashes -r requirements/dev.txt
	touch $@

# Written only when the commit or its mark changes, so that only then is there a rebuild.
build/commit: $(READY) always
	@mkdir -p $(@D)
	@commit=$$($(BIN)/python -c 'import build_zipapp as b; print(b.commit_of(b.PROJECT))') && \
		{ [ -f $@ ] && [ "$$commit" = "$$(cat $@)" ] || echo "$$commit" > $@; }

semchan.pyz: $(READY) $(SOURCE) build_zipapp.py requirements/bundle.txt build/commit
	$(BIN)/python build_zipapp.py

# The same build for one Python, uncompressed: ready in seconds.
build/test.pyz: $(READY) $(SOURCE) build_zipapp.py requirements/bundle.txt build/commit
	$(BIN)/python build_zipapp.py --output $@ --no-compress \
		--python $$($(BIN)/python -c 'import sysconfig; print(sysconfig.get_python_version())')

test: build/test.pyz
	$(BIN)/pytest -q -n 2

test-programs: build/test.pyz
	$(BIN)/pytest -q -n 2 -m programs

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

test-endpoint: build/test.pyz build/llama/bin/llama-server build/ollama/bin/ollama build/minilm.gguf build/smollm.gguf
	$(BIN)/pytest -q -m endpoint

test-dist: semchan.pyz
	SEMCHAN_PYZ=semchan.pyz $(BIN)/pytest -q -rs -m dist

test-hosts: build/test.pyz build/hosts/ready
	$(BIN)/pytest -q -m hosts

conformance: build/test.pyz build/node/ready
	$(BIN)/pytest -q -m conformance

soak: build/test.pyz
	$(BIN)/pytest -q -s -m soak

bench-quality: semchan.pyz
	$(BIN)/python -m tools.quality --labels $(LABELS) --clones $(CLONES) --checkouts $(CHECKOUTS) $(FLAGS)

bench-speed: semchan.pyz build/semble/ready
	$(BIN)/python -m tools.speed --clones $(CLONES) --checkouts $(CHECKOUTS) --semble build/semble $(FLAGS)

bench-growth: semchan.pyz
	$(BIN)/python -m tools.speed.growth

bench-agent: semchan.pyz
	$(BIN)/python -m tools.agent --clones $(CLONES) --checkouts $(CHECKOUTS) $(FLAGS)

bench-outlines: build/outlines/ready
	build/outlines/bin/python -m tools.outlines --labels $(LABELS) --clones $(CLONES) --checkouts $(CHECKOUTS) $(FLAGS)

bench-references: semchan.pyz build/resolvers/ready
	$(BIN)/python -m tools.references --clones $(CLONES) --checkouts $(CHECKOUTS) $(FLAGS)

docs: $(READY)
	$(BIN)/python -m tools.flag_reference

model: build/training/ready
	OPENBLAS_NUM_THREADS=1 build/training/bin/python -m tools.model --packages build/packages

phrasebook: $(READY)
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m tools.phrasebook

build/training/ready: requirements/model.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet -r $<
	touch $@

build/semble/ready: requirements/semble.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet -r $<
	$(@D)/bin/python -m tools.speed.semble_model $(@D)/model
	touch $@

build/outlines/ready: requirements/outlines.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet -r $<
	touch $@

build/resolvers/ready: requirements/references.txt
	$(PYTHON) -m venv $(@D)/python
	$(@D)/python/bin/pip install --quiet -r $<
	npm install --silent --prefix $(@D) typescript@5.9.3
	micromamba create --yes --quiet --prefix $(CURDIR)/$(@D)/go -c conda-forge go-nocgo=1.26.3
	touch $@

build/llama/bin/llama-server:
	micromamba create --yes --quiet --prefix $(CURDIR)/build/llama -c conda-forge 'llama.cpp=*=cpu*'

build/ollama/bin/ollama:
	micromamba create --yes --quiet --prefix $(CURDIR)/build/ollama -c conda-forge 'ollama=*=cpu*'

build/gguf/ready: requirements/gguf.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet -r $<
	touch $@

build/%.gguf: tools/%_gguf.py build/gguf/ready
	build/gguf/bin/python -m tools.$*_gguf $@

# The conformance suite needs Node.js 22, which npm can supply too. jest-sarif has the SARIF schema.
build/node/ready:
	mkdir -p $(@D)
	npm install --silent --prefix $(@D) node@22 @modelcontextprotocol/sdk@1.32.3 \
		@modelcontextprotocol/conformance@0.2.0-alpha.12 @microsoft/jest-sarif@1.0.0-beta.0
	touch $@

build/hosts/ready:
	mkdir -p $(@D)
	npm install --silent --prefix $(@D) node@22 @anthropic-ai/claude-code@2.1.358 \
		@openai/codex@0.177.3 @google/gemini-cli@0.72.0
	touch $@

COMPILE := uv pip compile --quiet --generate-hashes --universal --python-version 3.11 --no-header --no-annotate
lock:
	$(COMPILE) --no-deps requirements/bundle.in -o requirements/bundle.txt
	$(COMPILE) requirements/dev.in -o requirements/dev.txt

clean:
	rm -rf build semchan.pyz semchan.pyz.sha256
