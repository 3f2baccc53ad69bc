# MCX through pmcxcl, on any OpenCL device.
kind: mcx
backend: opencl
