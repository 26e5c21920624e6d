"""A simulated process for each replica, with one file for each thing that is simulated.

Every replica gets a `Process`: a clock and random numbers. That of a stack is a `StackProcess`,
which adds an event loop, a network and a disk, and refuses the real ones.
"""
