# The conda package holds the files of the portable tarball, unchanged. ./dev package --portable sets the variables.
package:
  name: zesim
  version: ${{ env.get("ZESIM_VERSION") }}

source:
  path: ${{ env.get("ZESIM_STAGE") }}
  use_gitignore: false

build:
  script: cp -r bin include lib share "$PREFIX"
  dynamic_linking:
    binary_relocation: false

requirements:
  run:
    - __glibc >=2.28
    - libgcc

about:
  summary: A Level Zero GPU machine in software
  license: Apache-2.0 WITH LLVM-exception
  license_file:
    - share/doc/zesim/LICENSE
    - share/doc/zesim/licences/
