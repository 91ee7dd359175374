/* Measures what the sandbox uses. For init and its threads. */
#pragma once

#include "sandbox/sandbox.h"

struct descriptors {
	int *items;
	size_t count, capacity;
};

/* The places that the command can fill. They stay open for as long as init lives. */
struct storage {
	struct descriptors layers; /* upper and work directories */
	struct descriptors memory; /* the roots of tmpfs mounts */
};

/* Needs the host's paths, so it comes before the root is entered. */
MUST_CHECK int usage_open_layers(struct storage *storage, const struct sandbox *sandbox,
				 struct error *err);
/* Takes over root, and shrinks its tmpfs to a little more than most. Gives -1 and sets errno. */
int usage_add_tmpfs(struct storage *storage, int root, uint64_t most);
/* Bytes in the layers, in memory and in open files that have no name. It walks the layers. */
uint64_t usage_of_storage(const struct storage *storage);
/* Bytes that are free around the storage. It is cheap, but other programs change it too. */
uint64_t usage_room(const struct storage *storage);
/* Adds the /proc directory of each process but init, with part appended to it. */
void usage_list_processes(const char *part, struct strings *paths);
/* Processes and their threads, without init's. */
uint64_t usage_of_processes(void);
