description: A directory of plain manifests
