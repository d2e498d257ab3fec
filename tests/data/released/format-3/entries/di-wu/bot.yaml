# Written by 'sevenup import'. Later imports keep your changes.
# import-problem.txt says why this entry cannot play. Delete that file once it is mended.
