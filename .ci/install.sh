#!/bin/bash
# Install the committed tree as users do, from a wheel and from a git URL, each in a new environment outside the
# checkout, and run every command there. Arguments go to pip, such as a pin of torch. PYTHON picks the version.
set -euo pipefail
repo=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

use_every_command() {
    local data=(data=vessels data.anatomies=10 data.settings=2 data.photons=2e4)
    genmc-simulate "${data[@]}"
    genmc-train "${data[@]}" generator=unet generator.width=4 trainer.max_epochs=1 hydra.run.dir=run
    genmc-evaluate "${data[@]}" 'models=[run,shipped]' 'studies=[scores]'
    genmc-evaluate experiment=optical_tables

    python -c "import numpy as np; np.save('mask.npy', np.repeat([[0] * 128, [1] * 128], [30, 98], axis=0))"
    genmc fluence mask.npy --axes depth,lateral --pixel-mm 0.1 --roles 0=gel 1=muscle --skin-type III \
        --method both --photons 1e5 -o maps
    # The example ends by printing the `genmc so2` command that analyses it.
    genmc example -o scan --blocks 2 --photons 2e5 | tail -n 1 | bash
}

"${PYTHON:-python3}" -m venv "$scratch/wheel"
"${PYTHON:-python3}" -m venv "$scratch/git"
"$scratch/wheel/bin/pip" wheel --quiet --no-deps --wheel-dir "$scratch" "git+file://$repo"
"$scratch/wheel/bin/pip" install --quiet "$@" "$scratch"/genmc-*.whl
"$scratch/git/bin/pip" install --quiet "$@" "git+file://$repo"

for source in wheel git; do
    mkdir "$scratch/données $source"
    cd "$scratch/données $source"
    PATH="$scratch/$source/bin:$PATH" use_every_command </dev/null
    echo "Every command ran from the $source install."
done
