/* Starts the cars of a kernel, steps them, and takes their readings. It is the same for every car.

A block is the memory of LANES cars. Their step is compiled. Their start runs once, and is interpreted to save the time
of compiling it. `library.py` puts vectors.h, elementary.h and the lists of operations and of entries before this. */

#define MOST_PASSES 100

typedef struct { int32_t operation, places[4]; } Instruction; /* the result's place, then those of the operands */
typedef struct { const Instruction *instructions; int64_t count; } Program;

/* Each elementary function, on a list of calls. Those do not wait for one another, so the processor overlaps them.
It overlaps more of them in two short loops than in one long one. */
#define PART(place) ((vec *)(values + (place)))[part]
#define FIRST PART(call[1])
#define SECOND PART(call[2])
#define FOR_EACH_CALL \
    for (const int32_t *call = places; call < places + 3 * count; call += 3) for (int part = 0; part < PARTS; part++)
#define ON_A_LIST(name) static void name##_of_list(wide *restrict values, const int32_t *places, int64_t count)
#define IN_ONE_STAGE(name, ...) ON_A_LIST(name) { FOR_EACH_CALL PART(call[0]) = v_##name(__VA_ARGS__); }
#define IN_TWO_STAGES(name)                                                           \
    ON_A_LIST(name) {                                                                 \
        reduced halfway[count * PARTS] __attribute__((aligned(64))), *next = halfway; \
        FOR_EACH_CALL *next++ = name##_reduced(FIRST);                                \
        next = halfway;                                                               \
        FOR_EACH_CALL PART(call[0]) = name##_finished(*next++);                       \
    }
IN_TWO_STAGES(sin) IN_TWO_STAGES(cos)
IN_ONE_STAGE(arctan, FIRST) /* its polynomial is worked out while the next call's division runs */
IN_ONE_STAGE(tan, FIRST) IN_ONE_STAGE(exp, FIRST) IN_ONE_STAGE(log, FIRST) IN_ONE_STAGE(tanh, FIRST)
IN_ONE_STAGE(arctan2, FIRST, SECOND) IN_ONE_STAGE(power, FIRST, SECOND)
static const OnAList FUNCTIONS[] = {ELEMENTARY_FUNCTIONS};

typedef struct {
    void (*step)(wide *block, const vec *numbers, const OnAList *functions);
    const vec *numbers;
    Program settle, start;
    const double *guesses; /* what the coupled values are before the first pass */
    /* The registers of the programs are a block, the parameters, the coupled values, their next values, and others. */
    int64_t block_size, parameters, coupled, readings;
    int64_t period; /* in steps; cars that start a multiple of it apart take their samples together */
} Kernel;

typedef struct {
    wide *registers;
    const double *values; /* the parameters of each row */
    double *results;      /* for each row, a record for each phase and one for the end: the readings, then the outcome */
    int64_t rows, phases, last_step, hold;
    int64_t next_row; /* the first that `run` has not yet started */
} Job;

#define CASE(name, result)                                     \
    case OPERATION_##name:                                     \
        for (int part = 0; part < PARTS; part++) {             \
            vec a = FIRST, b = SECOND, c = PART(call[3]);      \
            PART(call[0]) = result;                            \
        }                                                      \
        break;

EXPORT void evaluate(const Instruction *instruction, int64_t count, wide *values) {
    for (; count--; instruction++) {
        const int32_t *call = instruction->places;
        switch (instruction->operation) {
            SIMPLE_OPERATIONS(CASE)
            default: FUNCTIONS[instruction->operation](values, call, 1); /* the elementary ones have the first codes */
        }
    }
}

static int are_same(const wide *first, const wide *second, int64_t count) {
    wide_bits differences = 0;
    for (int64_t i = 0; i < count; i++) differences |= (wide_bits)first[i] ^ (wide_bits)second[i];
    return !ANY(differences != 0);
}

/* Initialise the rows from `first` on, in the block of the registers. A further pass leaves a settled car as it is. */
static void start(const Kernel *kernel, const Job *job, int64_t first) {
    wide *registers = job->registers, *parameters = registers + kernel->block_size;
    wide *coupled = parameters + kernel->parameters, *next = coupled + kernel->coupled;
    for (int lane = 0; lane < LANES; lane++) {
        int64_t row = first + lane < job->rows ? first + lane : job->rows - 1;
        for (int64_t i = 0; i < kernel->parameters; i++) parameters[i][lane] = job->values[row * kernel->parameters + i];
    }
    for (int64_t i = 0; i < kernel->coupled; i++) coupled[i] = kernel->guesses[i];
    for (int pass = 0; pass < MOST_PASSES; pass++) {
        evaluate(kernel->settle.instructions, kernel->settle.count, registers);
        if (are_same(coupled, next, kernel->coupled)) break;
        for (int64_t i = 0; i < kernel->coupled; i++) coupled[i] = next[i];
    }
    evaluate(kernel->start.instructions, kernel->start.count, registers);
    registers[ROW] = registers[PAUSE] = -1.0;
    registers[LAST_STEP] = (double)job->last_step;
    registers[ENDS_LEFT] = (double)(job->phases ? job->phases : 1);
}

static void write_record(const Kernel *kernel, const Job *job, const wide *block, int lane, int64_t number) {
    double *record = job->results + ((int64_t)block[ROW][lane] * (job->phases + 1) + number) * (kernel->readings + OUTCOME_SIZE);
    for (int64_t i = 0; i < kernel->readings; i++) *record++ = block[FIRST_READING + i][lane];
    for (int i = 0; i < OUTCOME_SIZE; i++) *record++ = block[i][lane];
}

/* Take the readings of a car, and free its lane if its run is over. */
static void attend(const Kernel *kernel, const Job *job, wide *block, int lane) {
    double count = block[STEP_COUNT][lane];
    int has_failed = block[NOT_FINITE][lane] != 0 || block[UNMET][lane] != 0;
    if (job->phases && block[ENDS_LEFT][lane] > 0)
        write_record(kernel, job, block, lane, job->phases - (int64_t)block[ENDS_LEFT][lane]);
    if (!has_failed && block[HAS_ENDED][lane] != 0) {
        block[ENDS_LEFT][lane] -= 1;
        if (block[ENDS_LEFT][lane] == 0) block[LAST_STEP][lane] = count + job->hold;
    }
    if (has_failed) block[LAST_STEP][lane] = count;
    write_record(kernel, job, block, lane, job->phases);
    if (count >= block[LAST_STEP][lane]) block[ROW][lane] = -1;
}

/* Move the car of a row from the registers, where it has been started, into a lane. */
static void take_row(const Kernel *kernel, const Job *job, int64_t started, wide *block, int lane, int64_t row) {
    for (int64_t i = 0; i < kernel->block_size; i++) block[i][lane] = job->registers[i][started % LANES];
    block[ROW][lane] = (double)row;
    attend(kernel, job, block, lane);
}

static void step(const Kernel *kernel, const Job *job, wide *block) {
    kernel->step(block, kernel->numbers, FUNCTIONS);
    wide_bits is_due = (block[ROW] >= 0.0) & ((block[IS_READ] != 0.0) | (block[NOT_FINITE] != 0.0));
    if (ANY(is_due))
        for (int lane = 0; lane < LANES; lane++)
            if (is_due[lane]) attend(kernel, job, block, lane);
}

/* Work on the rows of a job for some periods, and return whether any are left. A free lane takes the next row. */
EXPORT int run(const Kernel *kernel, Job *job, wide *block, int64_t periods) {
    while (periods--) {
        for (int lane = 0; lane < LANES; lane++)
            while (block[ROW][lane] < 0 && job->next_row < job->rows) {
                if (job->next_row % LANES == 0) start(kernel, job, job->next_row);
                if (job->next_row == 0) /* so that a lane that never gets a row computes with ordinary numbers */
                    for (int64_t i = 0; i < kernel->block_size; i++) block[i] = job->registers[i];
                take_row(kernel, job, job->next_row, block, lane, job->next_row);
                job->next_row++;
            }
        if (!ANY(block[ROW] >= 0.0)) return 0;
        for (int64_t i = 0; i < kernel->period; i++) step(kernel, job, block);
    }
    return 1;
}

/* Start the rows of a job as these cars of a list of blocks. */
EXPORT void reset(const Kernel *kernel, const Job *job, wide *blocks, const int64_t *cars) {
    for (int64_t row = 0; row < job->rows; row++) {
        if (row % LANES == 0) start(kernel, job, row);
        take_row(kernel, job, row, blocks + cars[row] / LANES * kernel->block_size, cars[row] % LANES, cars[row]);
    }
}

/* Take some steps with each block, or fewer with a car whose run ends, and then take the readings. */
EXPORT void advance(const Kernel *kernel, const Job *job, wide *block, int64_t blocks, int64_t steps) {
    for (; blocks--; block += kernel->block_size) {
        block[PAUSE] = block[STEP_COUNT] + (double)steps;
        for (int64_t i = 0; i < steps && ANY(block[ROW] >= 0.0); i++) step(kernel, job, block);
    }
}

/* Step one block along a table, which has a line of inputs for each step, and keep the first readings of each step. */
EXPORT void play(const Kernel *kernel, const Job *job, wide *block, int64_t steps, const int64_t *positions,
                 int64_t inputs, const wide *table, int64_t signals, wide *records) {
    while (steps--) {
        for (int64_t i = 0; i < inputs; i++) block[positions[i]] = *table++;
        advance(kernel, job, block, 1, 1);
        for (int64_t i = 0; i < signals; i++) *records++ = block[FIRST_READING + i];
    }
}
