//! Gives a draft the rights of the file that it replaces, and never more.

use std::fs::{File, Metadata};
use std::io;
use std::path::Path;

/// After an error, the draft is still private.
#[cfg(unix)]
pub fn take(draft: &File, path: &Path, old: &Metadata) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
    let owner = fchown(draft, Some(old.uid()), Some(old.gid()));
    let has_group = owner.or_else(|_| fchown(draft, None, Some(old.gid()))).is_ok();
    if take_list(draft, path, has_group)? {
        return Ok(());
    }
    // The old group's rights go to no other group, and its members gain none as others.
    let mode = old.mode() & if has_group { 0o777 } else { 0o700 | old.mode() >> 3 & 0o7 };
    draft.set_permissions(std::fs::Permissions::from_mode(mode))
}

/// Copies the access control list, which sets the mode too, and returns whether there is one.
/// Without it, the group's bits of the mode would mean something else: they are the list's mask.
#[cfg(target_os = "linux")]
fn take_list(draft: &File, path: &Path, has_group: bool) -> io::Result<bool> {
    use rustix::fs::{XattrFlags, fremovexattr, fsetxattr, getxattr};
    use rustix::io::Errno;
    const POSIX: &str = "system.posix_acl_access";
    let mut list = vec![0; 1 << 16];
    for name in [POSIX, "system.nfs4_acl"] {
        match getxattr(path, name, &mut list[..]) {
            Ok(len) if has_group => {
                return Ok(
                    fsetxattr(draft, name, &list[..len], XattrFlags::empty()).map(|()| true)?
                );
            }
            Ok(_) => return Err(io::ErrorKind::PermissionDenied.into()),
            Err(Errno::NODATA | Errno::NOTSUP) => {}
            Err(cause) => return Err(cause.into()),
        }
    }
    // The draft may have inherited a list from its folder.
    match fremovexattr(draft, POSIX) {
        Ok(()) | Err(Errno::NODATA | Errno::NOTSUP) => Ok(false),
        Err(cause) => Err(cause.into()),
    }
}

#[cfg(all(unix, not(target_os = "linux")))]
fn take_list(_draft: &File, _path: &Path, _has_group: bool) -> io::Result<bool> {
    Ok(false)
}

#[cfg(not(unix))]
pub fn take(draft: &File, _path: &Path, old: &Metadata) -> io::Result<()> {
    draft.set_permissions(old.permissions())
}
