// A disk that fills up, for some files. A test file mocks node:fs with `fillable`.

/** While `full` is set, files whose path it matches take `room` more bytes in all. */
export const disk = { full: undefined, room: 0 };

export async function fillable(original) {
  const fs = await original();
  const paths = new Map();
  const noSpace = () => Object.assign(new Error('ENOSPC: no space left on device, write'), { code: 'ENOSPC' });
  function fitting(path, data) {
    const bytes = Buffer.from(data);
    if (!disk.full?.test(path)) return bytes;
    const part = bytes.subarray(0, disk.room);
    disk.room -= part.length;
    return part;
  }
  return {
    ...fs,
    appendFileSync(path, data, options) {
      const part = fitting(path, data);
      fs.appendFileSync(path, part, options);
      if (part.length < Buffer.byteLength(data)) throw noSpace();
    },
    openSync(path, ...rest) {
      const fd = fs.openSync(path, ...rest);
      paths.set(fd, path);
      return fd;
    },
    writeSync(fd, data) {
      const part = fitting(paths.get(fd), data);
      if (part.length === 0) throw noSpace();
      return fs.writeSync(fd, part);
    },
  };
}
