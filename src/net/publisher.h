/*
 * Shows each server of the command's on the host's loopback, for as long as it listens. It looks
 * when the command calls listen or closes a socket, and otherwise sleeps.
 */
#pragma once

#include "net/listeners.h"

struct publisher {
	struct listeners *listeners;
	int alarm;    /* an eventfd; see net/inside.h. -1 if nothing is to be published unasked */
	int closes;   /* from servers_watch_closes while anything is published; else -1 */
	int inside;   /* for servers_list; -1 until it is needed */
	bool is_deaf; /* no alarm will come, so it has to look by the clock */
	int64_t due, pause; /* monotonic; due is 0 while no look is planned */
	struct port_pairs current, former;
};

#define PUBLISHER_INIT ((struct publisher){.alarm = -1, .closes = -1, .inside = -1})

/* For when alarm or closes is readable. */
void publisher_hear(struct publisher *publisher, int fd);
/* The milliseconds until publisher_work has something to do, or -1. */
int publisher_patience(const struct publisher *publisher);
/* Gives whether current has changed. */
bool publisher_work(struct publisher *publisher);
/* Whether a client of the command's has missed a server on this port that only the host has. */
bool publisher_is_only_hosts(struct publisher *publisher, uint16_t port);
