/* Whole commands, run in turn so that other work on the machine slows all alike. */
#include "bench/containers/files.h"
#include "common/util.h"
#include "tools/support/table.h"
#include "tools/support/text.h"
#include "tools/support/timing.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_COMMANDS = 16,
    MOST_ROUNDS = 101
};

typedef struct timed_command {
    char **words;
    double wall_ms[MOST_ROUNDS];
    double cpu_ms[MOST_ROUNDS];
    uint64_t peak_bytes;
} timed_command;

static double ms_of(struct timeval time) {
    return ((double)time.tv_sec * 1e3) + ((double)time.tv_usec / 1e3);
}

static pfat_status run_once(timed_command *command, size_t round) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    const uint64_t start = pf_now_ns();
    pid_t child = 0;
    errno = posix_spawnp(&child, command->words[0], &actions, NULL, command->words, environ);
    posix_spawn_file_actions_destroy(&actions);
    int status = 0;
    struct rusage usage;
    if (errno != 0 || wait4(child, &status, 0, &usage) != child)
        return pf_fail_errno("cannot run %s", command->words[0]);
    if (status != 0)
        return pf_fail(PFAT_ERROR_IO, "%s failed", command->words[0]);
    command->wall_ms[round] = pf_ms_since(start);
    command->cpu_ms[round] = ms_of(usage.ru_utime) + ms_of(usage.ru_stime);
    if (command->peak_bytes < (uint64_t)usage.ru_maxrss * 1024)
        command->peak_bytes = (uint64_t)usage.ru_maxrss * 1024;
    return PFAT_OK;
}

static pfat_status report(timed_command *commands, size_t count, size_t rounds) {
    pf_table table = pf_table_start("COMMAND|>WALL|>SPREAD|>CPU|>PEAK MEMORY|>WALL/FIRST|>CPU/FIRST");
    const double first_wall = pf_timing_of(commands[0].wall_ms, rounds).median;
    const double first_cpu = pf_timing_of(commands[0].cpu_ms, rounds).median;
    for (timed_command *each = commands; each < commands + count; each++) {
        pf_buffer name = {0};
        for (char **word = each->words; *word; word++)
            pf_buffer_printf(&name, "%s%s", name.size ? " " : "", basename(*word));
        const pf_timing wall = pf_timing_of(each->wall_ms, rounds);
        const pf_timing cpu = pf_timing_of(each->cpu_ms, rounds);
        pf_table_cell(&table, "%s", pf_buffer_text(&name));
        pf_table_cell(&table, "%s", pf_time_text(wall.median).text);
        pf_table_cell(&table, "%s", pf_time_text(wall.spread).text);
        pf_table_cell(&table, "%s", pf_time_text(cpu.median).text);
        pf_table_cell(&table, "%s", pf_size_text(each->peak_bytes).text);
        pf_table_cell(&table, "%.1f", wall.median / first_wall);
        pf_table_cell(&table, "%.1f", cpu.median / first_cpu);
        pf_buffer_free(&name);
    }
    return pf_table_print(&table, stdout, "");
}

pfat_status compare_commands(int count, char **words) {
    const size_t rounds = strtoul(words[0], NULL, 10);
    if (rounds < 1 || rounds > MOST_ROUNDS)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT, "ROUNDS must be from 1 to %d", MOST_ROUNDS);
    timed_command commands[MOST_COMMANDS] = {{.words = words + 1}};
    size_t command_count = 1;
    for (int i = 2; i + 1 < count; i++) {
        if (strcmp(words[i], "--") != 0)
            continue;
        if (command_count == MOST_COMMANDS)
            return pf_fail(PFAT_ERROR_LIMIT, "there are more than %d commands", MOST_COMMANDS);
        words[i++] = NULL;
        commands[command_count++].words = words + i;
    }
    /* The first round is run twice: once to bring the files into memory. */
    for (size_t round = 0; round <= rounds; round++)
        for (size_t i = 0; i < command_count; i++)
            PF_TRY(run_once(&commands[i], round ? round - 1 : 0));
    return report(commands, command_count, rounds);
}
