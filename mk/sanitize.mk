# The tests under the sanitizers, under Valgrind and with clang. Each target takes ONLY, EXCEPT and the
# variables of tests/run.py.

# $(call test_variant,FOLDER,COMPILER,TESTS) is a recipe that builds in a folder of its own. Flags given
# with the compiler reach mpicc too, and so the programs that scripts build. -O1 keeps the build quick.
test_variant = $(MAKE) --no-print-directory test BUILD=$(BUILD)/$1 CC='$2' ONLY='$(or $(ONLY),$3)' \
    FC= DROP_IN=no ASSERTS=1 CFLAGS='-O1 -g1' FINAL_CFLAGS='-O1 -fno-unroll-loops'

# Instrumented code draws false warnings, so these builds leave the warnings to the others.
ASAN_FLAGS := -w -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
TSAN_FLAGS := -w -fsanitize=thread

# Tests that move gigabytes, which takes too long under a tool.
HUGE_TESTS := p2p/large coll/huge

# The other scripts set limits that a sanitizer cannot live with, or test the build and not the code.
ASAN_TESTS := tests/unit/ tests/mpi/ tests/diagnosis/ tests/profile/ random/quick \
    $(addprefix launch/,hearth options output placement signals terminal)

# Every run of a test that starts threads, and those of the others in which the library starts one.
THREADED_TESTS = $(shell grep -l pthread_create tests/unit/*/*.c tests/mpi/*/*.c) tests/mpi/processes/ports.c
HELPED_RUNS := PROGRESS_THREAD=on|CROSS_COPY=off
HELPED_TESTS = $(shell grep -lE '$(HELPED_RUNS)' tests/mpi/*/*.c)
THREADED_RUNS = $(subst $() ,|,$(THREADED_TESTS:tests/%.c=%) $(HELPED_RUNS))

# One from each chapter. None leaves a message unreceived or needs an exact long double, which Valgrind lacks.
SAMPLE_TESTS := p2p/modes threads/seldom coll/synchronising comm/inter datatype/constructors rma/words \
    io/forms object/attributes

.PHONY: test-asan test-tsan test-valgrind test-clang
# A script that expects a failure would not notice a report by the exit status.
test-asan test-tsan: export TEST_FORBIDDEN := Sanitizer|runtime error:
test-asan test-tsan test-valgrind: export TEST_TIMEOUT ?= 600

# AddressSanitizer's own malloc hangs in a child that is forked beside a busy thread.
test-asan: ## run the tests under AddressSanitizer, with leak checks, and UndefinedBehaviorSanitizer
	+@$(call test_variant,asan,$(CC) $(ASAN_FLAGS),$(ASAN_TESTS)) \
	    EXCEPT='$(EXCEPT) $(HUGE_TESTS) environment/resources threads/fork'

test-tsan: export TSAN_OPTIONS := halt_on_error=1 atexit_sleep_ms=0
# With more ranks mpiexec starts them from several threads, which the sanitizer takes for a forbidden fork.
test-tsan: export TEST_MOST_RANKS ?= 16
test-tsan: export TEST_RUNS ?= $(THREADED_RUNS)
test-tsan: ## run the threaded tests under ThreadSanitizer
	+@$(call test_variant,tsan,$(CC) $(TSAN_FLAGS),$(THREADED_TESTS) $(HELPED_TESTS))

test-valgrind: export TEST_WRAPPER := valgrind -q --error-exitcode=9 --leak-check=full
test-valgrind: export TEST_MOST_RANKS ?= 3
test-valgrind: ## run some MPI tests under Valgrind, with the usual build
	@tools/install-packages --apt valgrind --dnf valgrind
	+@$(MAKE) --no-print-directory test ONLY='$(or $(ONLY),$(SAMPLE_TESTS))'

test-clang: ## build all the C with clang and -Werror, and run some tests
	@tools/install-packages --apt clang --dnf clang
	+@$(call test_variant,clang,clang,tests/unit/ $(SAMPLE_TESTS)) WERROR=1 DROP_IN=yes
