# Our engine, on the CPU. Null keeps the default of genmc.transport.BuiltinEngine.
kind: builtin
threads: null
splitting: null
roulette_weight: null
