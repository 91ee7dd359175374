/* The rename helper: lets the command rename a directory that a lower layer has a part in. */
#pragma once

/*
 * Called by init, inside the finished root. From then on, the renames of all that init starts
 * wait for the helper. Gives -1 and sets errno where none can be had; renames then go on without.
 */
int renames_start(void);
