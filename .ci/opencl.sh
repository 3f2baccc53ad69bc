# Source this to run real MCX (pmcxcl) on the CPU, on Linux. It installs PoCL from conda-forge once, and makes
# the tests that need it fail instead of skip. Debian 12's PoCL and Intel's runtime cannot build MCX's kernel.
opencl_prefix="${GENMC_OPENCL_PREFIX:-${XDG_CACHE_HOME:-$HOME/.cache}/genmc/pocl-7.1}"

if [ ! -f "$opencl_prefix/etc/OpenCL/vendors/pocl.icd" ]; then
    if ! command -v micromamba >/dev/null; then
        echo "The OpenCL runtime is installed with micromamba, which is not on the PATH. Get it from" >&2
        echo "https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html" >&2
        return 1
    fi
    micromamba create --yes --quiet --prefix "$opencl_prefix" --override-channels --channel conda-forge \
        pocl-cpu=7.1 pocl-core=7.1 || return 1
fi

export OCL_ICD_VENDORS="$opencl_prefix/etc/OpenCL/vendors"
export GENMC_TEST_ENGINES=mcxcl
