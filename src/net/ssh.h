/* ssh reads no proxy variable, so it gets a system-wide config with a ProxyCommand. */
#pragma once

#define SSH_CONFIG_PATH "/etc/ssh/ssh_config"
#define SSH_CONNECT_PATH "/run/ephemeral-connect"

/* The texts for those two paths. */
char *ssh_make_config(unsigned proxy_port) __attribute__((returns_nonnull));
extern const char ssh_connect_script[];
