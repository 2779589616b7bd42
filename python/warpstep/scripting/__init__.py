"""The scripting API, which is a client of `warpstep dap`. Its names are offered by the package itself."""
