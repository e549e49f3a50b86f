/* The tool's commands. Each takes the command line from its own name on, and returns the exit status. */
#ifndef TOOL_COMMANDS_H
#define TOOL_COMMANDS_H

int devices_command(int argc, char **argv);
int run_command(int argc, char **argv);
int compare_command(int argc, char **argv);
int check_command(int argc, char **argv);
int compile_command(int argc, char **argv);
int bench_command(int argc, char **argv);

#endif
